"""Conda packages and wheels of a few hundred bytes, which installers take."""

import io
import json
import tarfile
import zipfile

import zstandard
from conda_package_streaming.create import conda_builder


def conda(channel, path, content, depends=()):
    """`path` is like linux-64/name-1.0-split_7. The package installs `content` as the file `name`."""
    subdir, stem = path.split("/")
    name, version, build = stem.rsplit("-", 2)
    index = {"name": name, "version": version, "build": build, "build_number": int(build.rpartition("_")[2])}
    index |= {"subdir": subdir, "depends": list(depends), **({"noarch": "generic"} if subdir == "noarch" else {})}
    index |= {"track_features": "assertions"} if "assertions" in build else {}
    paths = {"paths_version": 1, "paths": [{"_path": name, "path_type": "hardlink", "size_in_bytes": len(content)}]}
    files = {"info/index.json": json.dumps(index), "info/paths.json": json.dumps(paths), "info/files": name}
    (channel / subdir).mkdir(parents=True, exist_ok=True)
    with conda_builder(stem, channel / subdir, compressor=zstandard.ZstdCompressor) as package:
        for file, text in {**files, name: content}.items():
            member = tarfile.TarInfo(file)
            member.size = len(text)
            package.addfile(member, io.BytesIO(text.encode()))


def content(package):
    """Of a package's or a wheel's bytes."""
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        name = next(name for name in archive.namelist() if name.startswith("pkg-") or name.endswith(".py"))
        if name.endswith(".py"):
            return archive.read(name).decode().split('"')[1]
        with zstandard.open(archive.open(name)) as stream, tarfile.open(fileobj=stream, mode="r|") as files:
            return files.extractfile(files.next()).read().decode()


def wheel(folder, name, version, content, digest=None, fields=(), scripts=()):
    """Its module, of the same name, has `content` as CONTENT. `digest` makes a build tag like ours."""
    file = folder / f"{name}-{version}{f'-0h{digest}' if digest else ''}-py3-none-any.whl"
    info = f"{name}-{version}.dist-info"
    metadata = "Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", "Requires-Python: >=3.10", *fields
    files = {
        f"{name}.py": f'CONTENT = "{content}"\ndef main(): print(CONTENT)\n',
        f"{info}/METADATA": "\n".join(metadata) + "\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": "[console_scripts]\n" + "".join(f"{script} = {name}:main\n" for script in scripts),
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD"))
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(file, "w") as archive:
        for path, text in files.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return file
