from tests.tables.conftest import column, upload

__all__ = ["column", "upload"]
