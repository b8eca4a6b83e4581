"""The published actions that the workflows use, as local ones for act. Each gets its inputs as variables."""

import yaml

# By reference: the inputs that the real action has and we may pass, and a script.
_ACTIONS = {
    "actions/cache/restore@v5": (
        "path key restore-keys",
        'echo "cache-primary-key=$key" >>"$GITHUB_OUTPUT"',
    ),
    "actions/cache/save@v5": ("path key", 'mkdir "$SERVICES/cache/${key:?}"'),
    "actions/upload-artifact@v7": (
        "name path if-no-files-found overwrite retention-days",
        'test ! -e "$SERVICES/artifacts/$name"; cp -r "$path" "$SERVICES/artifacts/$name"',
    ),
    "actions/download-artifact@v8": (
        "name pattern merge-multiple path",
        'if [[ $name || -e $SERVICES/artifacts/$pattern ]]; then cp -r "$SERVICES/artifacts/$name$pattern" "$path"; fi',
    ),
    # The tools' environment has micromamba, and all that create-args names.
    "mamba-org/setup-micromamba@v3": (
        "environment-name create-args",
        """for spec in $create_args; do ls "$TOOLS/conda-meta/${spec//=/-}"*.json; done
        echo "export PATH='$TOOLS/bin':\\$PATH" >~/.bash_profile""",
    ),
    "actions/upload-pages-artifact@v4": ("name path", 'cp -r "$path" "$SERVICES/artifacts/$name"'),
    "actions/deploy-pages@v5": (
        "artifact_name",
        'test "$GITHUB_REF" = refs/heads/main; cp -r "$SERVICES/artifacts/$artifact_name" "$PAGES"',
    ),
}
REFERENCES = {*_ACTIONS, "actions/checkout@v6"}
"""act does the checkout itself."""


def write(folder):
    """Gives the options that make act take these."""
    options = set()
    for reference, (inputs, script) in _ACTIONS.items():
        path, version = reference.split("@")
        variables = {name.replace("-", "_"): f"${{{{ inputs.{name} }}}}" for name in inputs.split()}
        action = {
            "name": path,
            "inputs": {name: {"default": ""} for name in inputs.split()},
            "outputs": {"cache-primary-key": {"value": "${{ steps.only.outputs.cache-primary-key }}"}},
            "runs": {"using": "composite", "steps": [{"id": "only", "shell": "bash", "env": variables, "run": script}]},
        }
        (folder / path).mkdir(parents=True)
        (folder / path / "action.yml").write_text(yaml.safe_dump(action, width=1000))
        repository = "/".join(path.split("/")[:2])
        options.add(f"--local-repository={repository}@{version}={folder / repository}")
    return sorted(options)
