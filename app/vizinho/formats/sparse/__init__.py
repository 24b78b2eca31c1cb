"""ARFF and libsvm: text formats whose rows may list only the values that are not zero."""
