from dq_platform_tests.integration.live.conftest import ago

__all__ = ["ago"]
