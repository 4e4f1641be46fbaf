"""A pytest plug-in that prints each failure at once, so that a run that is cut off still tells."""


def pytest_runtest_logreport(report):
    if report.failed:
        print(f"\n{report.longreprtext}\n{report.capstdout[-2000:]}", flush=True)
