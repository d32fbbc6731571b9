from tests.support.trackers import tracked  # noqa: F401
