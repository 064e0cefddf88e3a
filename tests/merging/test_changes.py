"""Reading a change, merging it on trial, and preparing a worktree."""

import pytest

from controlroom.errors import Refused
from controlroom.host import changes, merging, preparing
from tests.merging.repository import Repository


@pytest.fixture
def repo(sandbox):
    return Repository(sandbox)


def read(repo, old, new):
    """Each file's patch, by its path."""
    files = changes.files(repo.main, old, new)
    return dict(zip((file.path for file in files), changes.patches(repo.main, old, new, files), strict=True))


def test_every_kind_of_file_gets_its_own_patch(repo):
    repo.sh(
        "seq 100 > 'old name'; echo x > retyped; echo x > run; echo x > gone; git add .; git commit -qm More"
    )
    repo.sh(r"""
        git switch -qc change; git mv 'old name' ':new	"name"'; echo 101 >> ':new	"name"'
        rm gone retyped; ln -s lines retyped; chmod +x run; printf '\0\1' > image; : > empty
        printf 'diff --git a/x b/x\r\n\377\n@@ end' > 設計; echo '* -diff' > .gitattributes
        git add .; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module
        git commit -qm 'All kinds'; git switch -q main
        git config diff.noprefix true; git config diff.ignoreSubmodules all; git config color.ui always
    """)
    files = changes.files(repo.main, "main", "change")
    assert {file.path: (file.status, file.added, file.removed, file.binary) for file in files} == {
        ".gitattributes": ("added", 1, 0, False),
        ':new\t"name"': ("renamed", 1, 0, False),
        "empty": ("added", 0, 0, False),
        "gone": ("deleted", 0, 1, False),
        "image": ("added", 0, 0, True),
        "module": ("added", 1, 0, False),
        "retyped": ("retyped", 1, 1, False),
        "run": ("modified", 0, 0, False),
        "設計": ("added", 3, 0, False),
    }
    assert (files[1].old_path, files[5].new_mode, files[7].new_mode) == ("old name", "160000", "100755")
    patches = read(repo, "main", "change")
    assert [path for path, patch in patches.items() if not patch] == ["empty", "image", "run"]
    assert patches["retyped"].startswith("@@ -1 +0,0 @@\n-x\n@@ -0,0 +1 @@\n+lines\n")
    assert patches["設計"].startswith("@@ -0,0 +1,3 @@\n+diff --git a/x b/x\r\n+\\xff\n+@@ end\n")
    for number, file in enumerate(files):
        assert changes.patches(repo.main, "main", "change", [file]) == [patches[file.path]], number
    assert changes.subjects(repo.main, "change", ["main"]) == ["All kinds"]


def test_a_large_change_comes_in_pages_of_whole_files(repo):
    repo.sh(
        "for n in 1 2 3; do seq ${n}00000 ${n}40000 > big$n; done; yes | head -c 17000000 > huge;"
        "git add .; git commit -qm Big",
        cwd=repo.slot,
    )
    files = changes.files(repo.main, "main", "side")
    first = changes.patches(repo.main, "main", "side", files)
    rest = changes.patches(repo.main, "main", "side", files[len(first) :])
    assert [patch.count("\n+") for patch in first] == [40001, 40001]
    assert [patch.count("\n+") for patch in rest] == [40001, 0, 1, 1]
    assert files[3].binary
    assert changes.patches(repo.main, "main", "side", files[4:5], context=1000)[0].endswith(" 20\n")


def test_a_conflict_names_its_files_and_a_bad_name_is_no_conflict(repo):
    repo.sh("write lines mine; write new/file 2")
    merged = merging.merge(repo.own, "main", "side")
    assert (merged.clean, merged.conflicts) == (False, ["lines", "new/file"])
    with pytest.raises(Refused):
        merging.merge(repo.own, "main", "nothing")


def test_merge_attributes_are_the_targets_and_not_the_users_uncommitted_ones(repo):
    repo.sh("write new/file 2; echo '* merge=union' > .gitattributes")
    assert not merging.merge(repo.own, "main", "side").clean
    repo.sh("git add .; git commit -qm Union")
    preparing.reset(repo.own, "main")
    assert merging.merge(repo.own, "main", "side").clean


@pytest.mark.parametrize(
    ("then", "merged"),
    [
        ("git merge --squash side; git commit -qm All; write lines rewritten", True),
        ("git checkout side -- lines; git commit -qm Half; write lines rewritten", False),
    ],
)
def test_a_squash_is_recognised_after_its_files_have_changed_again(repo, then, merged):
    repo.sh(f"cd ../slot; write new/file 2; cd -; {then}")
    assert (repo.main.unmerged("side", "main") == 0) is merged


def test_a_change_that_the_target_has_among_other_edits_adds_nothing(repo):
    assert not merging.adds_nothing(repo.own, merging.merge(repo.own, "main", "side"))
    repo.sh("git merge --squash side; echo 21 >> lines; git commit -qam 'All and more'")
    assert merging.adds_nothing(repo.own, merging.merge(repo.own, "main", "side"))


def test_a_stacked_change_shows_only_its_own_work_and_is_known_to_carry_the_others(repo):
    repo.sh("git switch -qc second; write second 1; git switch -q main; write other 2")
    below = [repo.main.tip("side"), repo.main.tip("second")]
    start = merging.stack(repo.own, [repo.main.tip("main"), *below], "Start")
    repo.sh(f"write new/file 2; git switch -qc top {start}; write top 1", cwd=repo.slot)
    assert merging.carried(repo.own, "top", "main", below) == below, "also after `side` has advanced"
    assert list(read(repo, merging.base_of(repo.own, "top", "main", below), "top")) == ["top"]
    repo.land(*repo.build())
    assert merging.carried(repo.own, "top", "main", below) == below[1:]
    repo.sh("write second 2")
    assert merging.stack(repo.own, [repo.main.tip("main"), below[1]], "Start") is None


@pytest.mark.parametrize("update", ["git merge -q main -m Update", "git rebase -q main"])
def test_a_second_round_leaves_out_what_the_target_did(repo, update):
    first = repo.main.tip("main"), repo.main.tip("side")
    repo.sh("write other 2; echo 21 >> lines; git commit -qam More")
    repo.sh(f"{update}; write new/file 2", cwd=repo.slot)
    base = merging.base_of(repo.own, "side", "main", [])
    assert list(read(repo, base, "side")) == ["lines", "new/file"]
    assert read(repo, merging.replay(repo.own, *first, base), "side") == {"new/file": "@@ -1 +1 @@\n-1\n+2\n"}


def test_a_second_round_shows_how_a_conflict_was_settled(repo):
    first = repo.main.tip("main"), repo.main.tip("side")
    repo.sh("write new/file 2")
    repo.sh("git merge main || write new/file both", cwd=repo.slot)
    since = read(repo, merging.replay(repo.own, *first, repo.main.tip("main")), "side")
    assert list(since) == ["new/file"]
    assert all(line in since["new/file"] for line in ("-<<<<<<<", "-1\n", "-2\n", "+both\n"))


def test_only_files_that_are_named_and_ignored_on_both_sides_are_copied(repo):
    repo.sh("""
        printf '.env\\n*.key\\nlinked/\\nbuild/\\n' > .git/info/exclude; echo late > .gitignore
        printf '.env\\n*.key\\nlinked/\\nlate\\nplain\\nother\\n' > .worktreeinclude
        mkdir -p deep/er build linked ../outside; ln -s ../outside ../slot/linked; echo shared > ../shared
        for name in .env deep/er/.env :a.key build/x linked/x late plain; do echo secret > $name; done
        chmod 600 .env; ln -s ../shared link.key
    """)
    slot = repo.main.linked(repo.slot)
    copied = preparing.copy_included(repo.main, repo.project, slot)
    assert copied == [".env", ":a.key", "deep/er/.env", "link.key"]
    assert repo.sh("cat .env link.key; ls ../outside", cwd=repo.slot) == "secret\nshared"
    assert (repo.slot / ".env").stat().st_mode & 0o777 == 0o600
    repo.sh("echo port >> ../slot/.env; touch -t 200001010000 ../slot/:a.key")
    assert preparing.copy_included(repo.main, repo.project, slot) == [":a.key"]


def test_the_hubs_worktree_recovers_from_a_check_a_crash_and_deletion(repo, monkeypatch):
    monkeypatch.setattr(preparing, "LOCK_PATIENCE", 0)
    root = repo.own.root
    repo.sh("echo cache > .git/info/exclude")
    repo.sh("echo x | tee lines litter cache assets; git init -q nested", cwd=root)
    (repo.own.private / "index.lock").touch()
    preparing.reset(repo.own, "side", keep=["assets"])
    assert repo.sh("ls; head -1 lines", cwd=root).split() == [
        "assets",
        "cache",
        "lines",
        "new",
        "other",
        "one",
    ]
    for damage in ("rm ../own/.git", "rm -r ../own", "rm -r .git/worktrees/own"):
        repo.sh(damage)
        assert preparing.own_worktree(repo.main, root, "main").uncommitted() == {}
