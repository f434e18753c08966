# shellcheck shell=bash
# Finds the programs that the scripts need, and installs missing ones into .tools. Source it at the top of the repository.
export PATH="$PATH:$PWD/.tools/bin"

has() { command -v "$1" >/dev/null; }

# Each argument is PROGRAM:PACKAGE or PATH:PACKAGE. Without micromamba, mamba or conda, nothing is installed.
install_from_conda_forge() {
  local tool installer verb=create missing=()
  for tool in "$@"; do
    has "${tool%:*}" || [[ "$tool" == */* && -d "${tool%:*}" ]] || missing+=("${tool#*:}")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ ! -d .tools/conda-meta ] || verb=install
  for installer in micromamba mamba conda; do
    has "$installer" || continue
    "$installer" "$verb" --quiet --yes --prefix "$PWD/.tools" --override-channels --channel conda-forge "${missing[@]}" ||
      echo "could not install ${missing[*]}" >&2
    return 0
  done
}

# Apart from conda's folder, which has to be new when it is created.
CARGO_TOOLS="${CARGO_TARGET_DIR:-$PWD/target}/tools"
export PATH="$CARGO_TOOLS/bin:$PATH"

# These run for seconds, so they are built without optimization, in a fraction of the time.
install_from_cargo() {
  cargo install --debug --config profile.dev.debug=false --root "$CARGO_TOOLS" "$@"
}

install_node_packages() {
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund --silent
}
