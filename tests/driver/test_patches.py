"""`python -m feedstock.patches`, on a toy source."""

import hashlib
import shutil
from pathlib import Path

import pytest

from feedstock import versions
from feedstock.errors import Failure
from feedstock.patches.__main__ import main
from standins.variants import write_versions
from support import RECIPE, run

LINES = "".join(f"line {number}\n" for number in range(1, 21))


def patch(subject, path, number, new):
    """With less context than git would give, and a wrong line number."""
    header = f"Subject: {subject}\n\n#include is no comment here.\n\nUpstream: not submitted.\n\n"
    names = f"diff --git a/mlir/{path} b/mlir/{path}\n--- a/mlir/{path}\n+++ b/mlir/{path}\n"
    return f"{header}{names}@@ -2,3 +2,3 @@\n line {number - 1}\n-line {number}\n+{new}\n line {number + 1}\n"


FILES = {
    "recipe.yaml": "context:\n  upstream_url: none\n",
    versions.FILE: "".join(f"{key}:\n- {value}\n" for key, value in zip(versions.KEYS, ("1.2.3", *"0ab"), strict=True)),
    "patches/0001-one.patch": patch("one", "a", 5, "one") + patch("", "b", 5, "one").partition("submitted.\n\n")[2],
    "patches/1/0001-one.patch": patch("one's part", "a", 15, "part"),
    "patches/0002-two.patch": "\ufeff" + patch("two", "b", 15, "two").replace("\n", "\r\n"),
    "patches/assertions/0101-check.patch": patch("check", "c", 5, "check"),
    "src/mlir/Ours.h": "ours\r\n",
}


def edit(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def contents(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {str(path): (folder / path).read_bytes() for path in paths if path.parts[0] not in (".git", "clang")}


class Maintainer:
    def __init__(self, folder, checkout):
        self.recipe, self.tree, self.checkout = folder / "my recipe", folder / "work tree", checkout
        for name, text in FILES.items():
            (self.recipe / name).parent.mkdir(parents=True, exist_ok=True)
            (self.recipe / name).write_bytes(text.encode())
        shutil.copy(RECIPE.folder / "apply_patches.sh", self.recipe)
        for name in "abc":
            (checkout / "mlir" / name).write_text(LINES)

    def open(self, *options):
        return main(["open", str(self.tree), "--source", str(self.checkout), *map(str, options)], self.recipe)

    def git(self, *arguments):
        identity = "-c", "user.name=Me", "-c", "user.email=me@example.org"
        return run("git", *identity, *arguments, cwd=self.tree, env={"GIT_EDITOR": "true"}).stdout

    def commit(self, message):
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", message)

    def amend(self, subject):
        self.git("commit", "--all", f"--fixup=HEAD^{{/^{subject}\n}}")
        self.git("rebase", "--interactive", "--autosquash", "upstream")

    def drop(self, subject):
        commit = self.git("rev-parse", f"HEAD^{{/^{subject}\n}}").strip()
        self.git("rebase", "--onto", f"{commit}^", commit)

    def save(self, *options):
        """Returns the files that this changes, with None for one that it deletes."""
        before = contents(self.recipe)
        assert main(["save", str(self.tree), *options], self.recipe) == 0
        after = contents(self.recipe)
        return {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}

    def builds_the_tree(self, checkout, major):
        built = shutil.copytree(checkout, self.tree.with_name("built"))
        shutil.copytree(self.recipe / "src", built, dirs_exist_ok=True)
        folders = (self.recipe / "patches" / name for name in ("", major, "assertions"))
        run("bash", self.recipe / "apply_patches.sh", *folders, cwd=built)
        (built / "patches.applied").unlink()
        return contents(built) == contents(self.tree)


@pytest.fixture
def me(tmp_path, checkout):
    return Maintainer(tmp_path, checkout)


@pytest.fixture
def newer(me):
    folder = shutil.copytree(me.checkout, me.checkout.with_name("newer"))
    edit(folder / "cmake/Modules/LLVMVersion.cmake", "MAJOR 1", "MAJOR 2")
    return folder


def test_a_round_trip_changes_nothing_whatever_the_users_configuration(me, tmp_path, monkeypatch):
    (tmp_path / "git").mkdir()
    (tmp_path / "git/ignore").write_text("*.h\n")
    (tmp_path / "git/attributes").write_text("* text eol=crlf -diff\n")
    (tmp_path / "git/config").write_text(
        "[core]\nautocrlf = true\n[diff]\nnoprefix = true\ncontext = 1\n[color]\nui = always\n[commit]\ncleanup = strip"
    )
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.delenv("GIT_CONFIG_GLOBAL")
    with monkeypatch.context() as inside_a_hook:
        inside_a_hook.setenv("GIT_DIR", str(tmp_path / "another"))
        assert me.open() == 0
    assert me.git("log", "--format=%s", "upstream..").splitlines()[:4] == ["check", "two", "one's part", "one"]
    assert me.builds_the_tree(me.checkout, "1")
    assert me.save() == {}
    me.git("rebase", "--force-rebase", "--exec", "git commit --amend --quiet", "upstream")
    assert me.save() == {}


def test_an_edit_rewrites_only_that_files_part_of_its_patch(me):
    me.open()
    edit(me.tree / "mlir/b", "one", "better")
    me.amend("one")
    ((name, text),) = me.save().items()
    kept, start, _ = FILES[name].partition("diff --git a/mlir/b")
    hunk = "@@ -2,7 +2,7 @@ line 1\n line 2\n line 3\n line 4\n-line 5\n+better\n line 6\n line 7\n line 8\n"
    assert text.decode() == f"{kept}{start} b/mlir/b\n--- a/mlir/b\n+++ b/mlir/b\n{hunk}"
    assert me.builds_the_tree(me.checkout, "1")
    assert me.save() == {}


def test_our_sources_go_to_src_from_any_commit(me):
    me.open()
    (me.tree / "mlir/Ours.h").unlink()
    me.commit("Tidy")
    (me.tree / "mlir/New.h").write_text("new\n")
    edit(me.tree / "mlir/c", "line 15\n", "hook\n")
    me.commit("three\n\nWhy.\n\nPatch: 0003-three.patch")
    changed = me.save()
    assert changed.pop("patches/0003-three.patch").startswith(b"Subject: three\n\nWhy.\n\ndiff --git a/mlir/c ")
    assert changed == {"src/mlir/Ours.h": None, "src/mlir/New.h": b"new\n"}
    assert me.builds_the_tree(me.checkout, "1")


def test_dropping_a_commit_deletes_its_patch(me):
    me.open()
    me.drop("two")
    assert me.save() == {"patches/0002-two.patch": None}


def test_a_shared_patch_stays_once_it_is_overridden(me):
    me.open()
    edit(me.tree / "mlir/b", "two", "mine")
    me.amend("two")
    assert list(me.save("--keep-shared")) == ["patches/1/0002-two.override.patch"]
    assert me.save() == {}
    shutil.rmtree(me.tree)
    me.open()
    assert me.save() == {}
    me.drop("two")
    assert list(me.save()) == ["patches/1/0002-two.override.patch"]
    assert me.builds_the_tree(me.checkout, "1")


def test_a_new_version_changes_no_patch_of_the_others(me, newer, capsys):
    # Upstream has moved a file, made one fix itself, and changed a line that we change.
    (newer / "mlir/a").rename(newer / "mlir/moved")
    edit(newer / "mlir/b", "line 15\n", "two\n")
    edit(newer / "mlir/c", "line 5\n", "theirs\n")
    assert me.open("--onto", newer) == 1
    assert "conflicts in:\n  mlir/c\n" in capsys.readouterr().out
    with pytest.raises(Failure, match="a rebase is under way"):
        me.save()
    (me.tree / "mlir/c").write_text(LINES.replace("line 5\n", "both\n"))
    me.git("add", "mlir/c")
    me.git("rebase", "--continue")
    changed = me.save()
    names = "0001-one.override", "0001-one", "0002-two.override", "0101-check.override"
    assert sorted(changed) == [f"patches/2/{name}.patch" for name in names]
    assert b"diff --git" not in changed["patches/2/0002-two.override.patch"]
    assert b"\n#include is no comment" in changed["patches/2/0101-check.override.patch"]
    assert me.builds_the_tree(newer, "2")
    assert me.save() == {}


def test_a_new_version_shares_the_patches_that_fit(me, newer):
    edit(newer / "mlir/a", "line 1\n", "line 1\nmore\n")
    assert me.open("--onto", shutil.make_archive(newer, "gztar", newer.parent, newer.name)) == 0
    assert list(me.save()) == ["patches/2/0001-one.patch"]
    shutil.rmtree(me.tree)
    with pytest.raises(Failure, match="MLIR 2 has patches already"):
        me.open("--onto", newer)


def test_the_sources_of_entries_are_downloaded(me, newer, tmp_path, monkeypatch):
    entries = []
    for version, folder in (("1.2.3", me.checkout), ("2.2.3", newer)):
        tarball = Path(shutil.make_archive(tmp_path / version, "tar", folder.parent, folder.name))
        entries.append((version, 0, hashlib.sha256(tarball.read_bytes()).hexdigest(), "none"))
    address = f"{tmp_path.as_uri()}/${{{{ version }}}}.tar"
    (me.recipe / "recipe.yaml").write_text(f"context:\n  upstream_url: {address}\n")
    write_versions(me.recipe, *entries)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert main(["open", str(me.tree), "--onto", "2"], me.recipe) == 0
    assert list(me.save()) == ["patches/2/0001-one.patch"]
    assert me.builds_the_tree(newer, "2")


@pytest.mark.parametrize(
    ("line", "new", "message", "complaint"),
    [
        ("line 10", "new", None, "mlir/c is not committed"),
        ("line 10", "new", "Unnamed", "needs one line such as `Patch: "),
        ("line 10", "new", "Out\n\nPatch: ../0003-out.patch", "needs one line such as `Patch: "),
        ("line 10", "new", "Again\n\nPatch: 0002-two.patch", "two commits are for 0002-two.patch"),
        ("line 10", "line 10", "Empty\n\nPatch: 0003-empty.patch", "changes no file of upstream's"),
        ("line 10", "<<<<<<< HEAD", "Marked\n\nPatch: 0003-marked.patch", "leaves conflict markers"),
        ("check", "new", "Early\n\nPatch: 0003-early.patch", "0003-early.patch does not match"),
        ("check", "new", "Late\n\nPatch: 0200-late.patch", "the release build"),
    ],
)
def test_work_that_cannot_be_saved_is_refused_whole(me, line, new, message, complaint):
    me.open()
    (me.tree / "mlir/Ours.h").write_text("this could be saved\n")
    me.commit("Ours")
    edit(me.tree / "mlir/c", line, new)
    if message:
        me.commit(message)
    before = contents(me.recipe), contents(me.tree)
    with pytest.raises(Failure, match=complaint):
        me.save()
    assert (contents(me.recipe), contents(me.tree)) == before


def test_saving_never_undoes_other_work(me):
    me.open()
    with pytest.raises(Failure, match="exists, and may hold work"):
        me.open()
    me.git("switch", "--detach", "HEAD^")
    with pytest.raises(Failure, match="is on no branch"):
        me.save()
    me.git("switch", "patches")
    (me.recipe / "src/mlir/Pulled.h").touch()
    with pytest.raises(Failure, match=r"Pulled\.h has changed since"):
        me.save()


def test_a_patch_that_does_not_fit_leaves_no_folder(me):
    edit(me.checkout / "mlir/c", "line 5\n", "theirs\n")
    with pytest.raises(Failure, match=r"assertions/0101-check\.patch does not match"):
        me.open()
    assert not me.tree.exists()
