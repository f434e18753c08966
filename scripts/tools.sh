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

# Programs from cargo and npm go here and not into .tools, because conda refuses to create a folder that exists.
CARGO_TOOLS="${CARGO_TARGET_DIR:-$PWD/target}/tools"
export PATH="$CARGO_TOOLS/bin:$PATH"

# Builds without optimization, which is several times quicker and costs little for a tool that runs for seconds.
install_from_cargo() {
  cargo install --debug --config profile.dev.debug=false --root "$CARGO_TOOLS" "$@"
}

has_node_packages() { [ node_modules/.package-lock.json -nt package-lock.json ]; }

install_node_packages() {
  has_node_packages || npm ci --no-audit --no-fund --silent
}
