"""Which answers of S3 and GCS are tried again, and which are not."""

import json

import fsspec.config
import pytest
from google.oauth2.credentials import Credentials

import tbdesk as api
from tbdesk.storage import volumes
from tbdesk.storage.remote.interface import ConnectionTiming
from tests.support import wire
from tests.support.reading import follow_until

LISTING, DOWNLOAD = "prefix=logs", "/events.out"
TEMPORARY_STATUSES = [408, 429, 499, 500, 502, 503, 504]
PROXY_PAGE = "<html><body>The proxy received an invalid response from an upstream server.</body></html>"


@pytest.fixture(params=["s3", "gs"])
def store(request, serve):
    wire.write((store := serve(f"mock {request.param}")).folder, wire.scalars(range(50)))
    with volumes.using_timing(ConnectionTiming(first_delay=0.001)):
        yield store


only_s3 = pytest.mark.parametrize("store", ["s3"], indirect=True)
only_gcs = pytest.mark.parametrize("store", ["gs"], indirect=True)


def error_body(store, status, code):
    if store.url.startswith("gs"):
        return json.dumps({"error": {"code": status, "message": code}})
    return f"<Error><Code>{code}</Code><Message>No</Message></Error>"


def assert_read_whole(store):
    logs = api.load(store.url)
    assert not logs.problems
    assert logs.scalars().step.tolist() == list(range(50))
    assert not any(store.failures.values())


def test_a_download_that_is_under_way_when_another_request_fails_is_made_again(store, opened):
    store.stalls = {"events.out"}
    session = opened(store.url)
    follow_until(session, lambda _: not store.stalls)
    store.failures = {LISTING: [(503, PROXY_PAGE)]}
    session.refresh()
    snapshot = follow_until(session, lambda snapshot: not snapshot.loading, patience=10)
    assert [run.points for run in snapshot.runs] == [50] and not snapshot.problems


@pytest.mark.parametrize("status", TEMPORARY_STATUSES)
def test_a_temporary_status_is_tried_again(store, status):
    own = status, error_body(store, status, "TryLater")
    store.failures = {LISTING: [own], DOWNLOAD: [own, (status, PROXY_PAGE)]}
    assert_read_whole(store)


def test_a_temporary_status_needs_no_body(store):
    store.failures = {LISTING: [(502, "")], DOWNLOAD: [(499, "")]}
    assert_read_whole(store)


@only_s3
@pytest.mark.parametrize("code", ["RequestTimeout", "Throttling"])
def test_s3_gives_some_temporary_errors_the_status_of_a_bad_request(store, code):
    store.failures = {DOWNLOAD: [(400, error_body(store, 400, code))]}
    assert_read_whole(store)


def test_an_outage_is_named_and_following_goes_on_after_it(store, opened, timing):
    timing.update(store_poll=(0.1, 0.1), poll=0.05)
    session = opened(store.url)
    session.finish()
    store.refusals["bucket"] = 502, "502"
    (problem,) = follow_until(session, lambda snapshot: snapshot.problems).problems
    assert problem.path == store.url and "(502)" in problem.message
    wire.write(store.folder / "later", wire.scalars([1]))
    store.refusals.clear()
    follow_until(session, lambda snapshot: len(snapshot.runs) == 2 and not snapshot.problems, 10)


def test_a_listing_that_cannot_be_parsed_is_tried_again(store, opened, timing):
    timing.update(store_poll=(0.1, 0.1), poll=0.05)
    store.failures = {LISTING: [(200, "<html><br>Sign in to use this network")]}
    follow_until(opened(store.url), lambda snapshot: snapshot.runs and not snapshot.problems, 10)
    assert not store.failures[LISTING]


def test_a_command_gives_up_on_an_outage_that_lasts(store):
    store.refusals["bucket"] = 502, "502"
    (problem,) = api.load(store.url).problems
    assert "(502)" in problem.message and 1 < len(store.proxy.requests) <= 8


@pytest.mark.parametrize("status", [400, 401, 403])
def test_a_refusal_is_not_tried_again(store, status):
    store.refusals[DOWNLOAD] = status, "NotForYou"
    assert "NotForYou" in str(api.load(store.url).problems)
    assert sum("events.out" in line for line in store.proxy.requests) == 1


@only_gcs
@pytest.mark.parametrize(
    "outages",
    [
        pytest.param([], id="none"),
        pytest.param([(502, PROXY_PAGE), (502, "")], id="502"),
        # Google's library makes three attempts itself, with seconds between them.
        pytest.param([(503, '{"error": "unavailable"}')] * 3, id="503", marks=pytest.mark.slow),
    ],
)
def test_the_token_service_is_asked_again_after_an_outage_but_not_after_a_refusal(store, monkeypatch, outages):
    endpoint = store.environment["STORAGE_EMULATOR_HOST"]
    token = Credentials(None, refresh_token="a", client_id="b", client_secret="c", token_uri=f"{endpoint}/token")
    # An emulator is sent no credentials, so the mock store is set as the endpoint in fsspec's settings.
    monkeypatch.setitem(fsspec.config.conf, "gcs", {"endpoint_url": endpoint, "token": token})
    monkeypatch.delenv("STORAGE_EMULATOR_HOST")
    store.failures["/token"] = [*outages, (400, '{"error": "invalid_grant"}')]
    (problem,) = api.load(store.url).problems
    assert "the access token cannot be renewed: invalid_grant" in problem.message
    assert len(store.proxy.requests) == len(outages) + 1


def test_a_table_that_is_refused_is_listed_as_a_problem(store):
    (store.folder / "metrics.csv").write_text("step,acc\n1,2\n2,3\n")
    store.failures = {"metrics.csv": [(403, error_body(store, 403, "AccessDenied"))] * 20}
    logs = api.load(store.url)
    assert [problem.path for problem in logs.problems] == [f"{store.url}/metrics.csv"]
    assert logs.scalars().step.tolist() == list(range(50))
