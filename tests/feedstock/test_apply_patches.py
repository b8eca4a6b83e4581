import pytest

from support import RECIPE, run

PATCH = """Why.

--- a/first.txt
+++ b/first.txt
@@ -1 +1 @@
-old
+new
--- a/second.txt
+++ b/second.txt
@@ -1,5 +1,5 @@
 far
 near
-removed
+added
 after
 last
"""
SOURCE = "far\nnear\nremoved\nafter\nlast\n"


@pytest.fixture
def apply(tmp_path):
    """Returns how the script ended, and every file in the source but its own record."""
    patches, work = tmp_path / "my patches", tmp_path / "work"
    for folder in (patches, work):
        folder.mkdir()
    (patches / "0001-one.patch").write_text(PATCH)

    def call(second=None):
        if second:
            (work / "first.txt").write_text("old\n")
            (work / "second.txt").write_text(second)
        done = run("bash", RECIPE.folder / "apply_patches.sh", patches, cwd=work, check=False)
        return done, {file.name: file.read_text() for file in work.iterdir() if file.name != "patches.applied"}

    return call


@pytest.mark.parametrize("before", ["", "a new line\n"])
def test_a_patch_applies_once_even_where_it_has_moved(apply, before):
    patched = {"first.txt": "new\n", "second.txt": before + SOURCE.replace("removed", "added")}
    for done, files in (apply(before + SOURCE), apply()):
        assert (done.returncode, files) == (0, patched)


@pytest.mark.parametrize("line", SOURCE.split())
def test_a_changed_line_stops_by_the_patchs_name_and_changes_nothing(apply, line):
    changed = SOURCE.replace(line, "changed")
    for done, files in (apply(changed), apply()):
        assert (done.returncode, files) == (1, {"first.txt": "old\n", "second.txt": changed})
        assert "error: 0001-one.patch does not match" in done.stderr


def test_a_versions_part_follows_the_shared_part_of_its_number(tmp_path):
    steps = ["0001-z.patch", "own/0001-a.patch", "0002-b.patch", "own/0002-b.patch"]
    (tmp_path / "patches/own").mkdir(parents=True)
    for number, name in enumerate(steps):
        (tmp_path / "patches" / name).write_text(f"--- a/n\n+++ b/n\n@@ -1 +1 @@\n-{number}\n+{number + 1}\n")
    (tmp_path / "n").write_text("0\n")
    folders = (tmp_path / "patches" / name for name in ("", "own", "absent"))
    run("bash", RECIPE.folder / "apply_patches.sh", *folders, cwd=tmp_path)
    assert ((tmp_path / "n").read_text(), (tmp_path / "patches.applied").read_text().split()) == ("4\n", steps)


@pytest.fixture
def build(tmp_path):
    """Patches that each write their own path to the file named after their number. Returns how the script ended."""
    patches = tmp_path / "patches"

    def call(names, *folders):
        for name in names:
            (patches / name).parent.mkdir(parents=True, exist_ok=True)
            diff = f"--- /dev/null\n+++ b/{(patches / name).name[:4]}\n@@ -0,0 +1 @@\n+{name}\n"
            (patches / name).write_text("Why.\n\n" + ("" if "dropped.override" in name else diff))
        arguments = RECIPE.folder / "apply_patches.sh", patches, *(patches / folder for folder in folders)
        done = run("bash", *arguments, cwd=tmp_path, check=False)
        return done, [file.read_text().strip() for file in sorted(tmp_path.glob("0*"))]

    return call


SHARED = ["0001-a.patch", "0002-dropped.patch", "assertions/0101-b.patch"]
OVERRIDES = ["9/0001-a.override.patch", "9/0002-dropped.override.patch", "9/0101-b.override.patch"]


@pytest.mark.parametrize(
    ("folders", "applied"),
    [
        (("8", "assertions"), SHARED),
        (("9", "release"), OVERRIDES[:1]),
        (("9", "assertions"), OVERRIDES[::2]),
    ],
)
def test_an_override_replaces_or_drops_a_patch_for_its_version_alone(build, folders, applied):
    done, written = build(SHARED + OVERRIDES, *folders)
    assert (done.returncode, written) == (0, applied)


def test_an_override_of_no_patch_is_an_error(build):
    done, written = build([*SHARED, "9/0001-renamed.override.patch"], "9")
    assert (done.returncode, written) == (1, [])
    assert "error: 9/0001-renamed.override.patch overrides no patch" in done.stderr


@pytest.mark.parametrize(("pattern", "limit"), [("**/*.patch", 4000), ("[0-9]*/*.patch", 1200)])
def test_the_patches_stay_small(pattern, limit):
    """Each line must be carried to every new version. Code that we add belongs in recipe/src."""
    assert 0 < sum(path.read_bytes().count(b"\n") for path in (RECIPE.folder / "patches").glob(pattern)) < limit
