import io


def saved(write, *arguments, **options):
    """The bytes that `write` puts in the file it is given."""
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()
