from tests.merging.workshop import shop  # noqa: F401
