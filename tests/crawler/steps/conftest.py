from tests.support.steps import steps

__all__ = ["steps"]
