"""Other people's wheels, before they are repaired."""

import base64
import email
import hashlib
import os
import zipfile


def wheel_of(tree, *requirements):
    """A wheel beside the folder `tree`, of the project `guest`."""
    info = tree / "guest-1.dist-info"
    info.mkdir(parents=True, exist_ok=True)
    fields = "Metadata-Version: 2.1", "Name: guest", "Version: 1", *(f"Requires-Dist: {need}" for need in requirements)
    (info / "METADATA").write_text("\n".join([*fields, "", "Größe\n\nRequires-Dist: text"]), encoding="utf-8")
    tag = f"py3-none-linux_{os.uname().machine}"
    (info / "WHEEL").write_text(f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n")
    files = {file.relative_to(tree).as_posix(): file for file in tree.rglob("*") if file.is_file()}
    with zipfile.ZipFile(tree.with_name(f"guest-1-{tag}.whl"), "w") as wheel:
        record = [f"{info.name}/RECORD,,"]
        for name, file in files.items():
            wheel.write(file, name)
            digest = base64.urlsafe_b64encode(hashlib.sha256(file.read_bytes()).digest()).rstrip(b"=").decode()
            record.append(f"{name},sha256={digest},{file.stat().st_size}")
        wheel.writestr(f"{info.name}/RECORD", "\n".join(record))
    return wheel.filename


def metadata(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
        return email.message_from_bytes(archive.read(name))
