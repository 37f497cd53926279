import os
import shutil
from pathlib import Path

import pytest

import tbdesk as api
from tbdesk.storage import cache
from tbdesk.storage.locations import Address, absolute, address_of, parent, without_secrets
from tbdesk.storage.places import config_file
from tests.support.places import DATA


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("host:runs/", "ssh://host/~/runs"),
        ("host:", "ssh://host/~"),
        ("me@host:~/runs", "ssh://me@host/~/runs"),
        ("me@host:/data//./runs", "ssh://me@host/data/runs"),
        ("[::1]:/a:b", "ssh://[::1]/a:b"),
        ("SFTP://me@host:2222/a@b/", "ssh://me@host:2222/a@b"),
        ("s3://bucket/", "s3://bucket"),
        ("gcs://bucket/lr=1?/a b", "gs://bucket/lr=1?/a b"),
        ("file:///a%20b", os.path.abspath("/a b")),
    ],
)
def test_spellings(text, url):
    assert absolute(text) == absolute(url) == url


@pytest.mark.parametrize("text", ["C:/logs", "./host:runs", "a/b:c", "12:30", "12:30/not-yet"])
def test_a_local_path_wins(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("12:30")
    assert absolute(text) == os.path.abspath(text)


def test_addresses_and_parents():
    assert address_of("ssh://me@corp@[fe80::1]:22/a") == Address("ssh", "fe80::1", "me@corp", "22")
    assert [parent(url) for url in ("s3://b/a/c", "s3://b/a", "s3://b")] == ["s3://b/a", "s3://b", "s3://b"]


@pytest.mark.parametrize(
    "text",
    [
        "ssh://me:hunter2@localhost/a",
        "me:hunter2@localhost:a",
        "s3://KEY:hun/ter2@bucket/a",
        "s3://KEY:1234@ter2@bucket/a",
        "gs://hunter2@bucket/a",
        "s3://bucket/a?X-Amz-Signature=hunter2",
        "https://me:hunter2@localhost/a?token=hunter2",
    ],
)
def test_a_secret_in_a_location_is_refused_and_never_repeated(text):
    (problem,) = api.load(text).problems
    assert "ter2" not in str(problem) and ("must not hold" in problem.message or "not https" in problem.message)


def test_secrets_in_library_messages_are_masked(monkeypatch):
    monkeypatch.setenv("AWS_SESSION_TOKEN", "0123456789")
    assert without_secrets("no 0123456789 at 'https://a:b@c/d?sig=e'") == "no *** at 'https://***@c/d'"


def test_the_cache_keeps_to_its_limit_and_drops_the_least_recently_used():
    items = Path(cache.folder(), f"version-{cache.VERSION}")
    with cache.using_limit(1_000_000):
        for number in range(100):
            before = set(items.glob("*"))
            assert cache.put(str(number), bytes([number]) * 50_000) and cache.size() <= 1_000_000
            (added,) = set(items.glob("*")) - before
            os.utime(added, (number, number))
            assert cache.get("0")
    assert [bool(cache.get(key)) for key in ("1", "50", "90", "99")] == [False, False, True, True]
    items.rename(items.with_name("version-0"))
    assert cache.get("99") is None
    cache.clear()
    assert cache.size() == 0


def test_a_lower_limit_is_stored_and_applied_at_once():
    assert cache.put("large", b"")
    (item,) = Path(cache.folder()).glob("*/*")
    os.truncate(item, 400_000_000)
    cache.set_limit(300_000_000)
    assert (cache.limit(), cache.size()) == (300_000_000, 0)


def test_version_1_of_the_cache_settings_opens():
    os.makedirs(os.path.dirname(config_file("cache.json")))
    shutil.copy(DATA / "settings" / "cache-version-1.json", config_file("cache.json"))
    assert cache.limit() == 20 * 10**9
