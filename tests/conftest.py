import gc
import os
import shutil
import sys
from importlib import import_module

import pytest

# No test may reach AWS: keys are dummies, and a client without its own endpoint finds a closed loopback port.
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    CDK_DISABLE_CLI_TELEMETRY="true",
    CDK_DISABLE_VERSION_CHECK="1",
)

# The tests start hundreds of Python processes, and without bytecode each would compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# With so many libraries loaded, the usual thresholds spend much of a run looking for garbage.
gc.set_threshold(100_000, 20, 50)


@pytest.fixture(scope="session")
def program():
    """Finds a system program. Without it the test is skipped, except in CI, which installs them all."""

    def find(name, *folders):
        path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", *folders]))
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Outside CI, a test that fails for want of Pango is skipped, whichever way it came to print an HTML template."""
    try:
        return (yield)
    except Exception as error:
        if "needs Pango" in str(error) and not os.environ.get("CI"):
            try:
                import_module("weasyprint")
            except OSError:
                pytest.skip("Pango is not installed")
        raise


def pytest_collection_modifyitems(items):
    """The long files go first, so that no worker is left alone with one at the end."""
    first = ("tests/infra/", "tests/service/console/", "tests/service/")
    items.sort(key=lambda item: [not item.nodeid.startswith(folder) for folder in first])


def pytest_collection_finish():
    """All test modules and their libraries stay to the end, so no collection of garbage need go through them."""
    gc.freeze()


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown():
    """A test's store stays open until it is collected, and Firebird's driver cannot use a descriptor above 1023."""
    for generation in (1, 2):  # the young are few, and mostly enough
        if len(os.listdir("/dev/fd")) > 400:
            gc.collect(generation)


def pytest_sessionfinish():
    """Or pytest would go through every object five times as it ends."""
    gc.collect()
    gc.freeze()
