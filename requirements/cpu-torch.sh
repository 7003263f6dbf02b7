#!/bin/sh
# Installs the CPU build of the pinned torch. On Linux, PyPI's build brings about 3 GB of CUDA
# libraries, which Tuyere never uses. Run it before installing the `train` extra:
#
#     sh requirements/cpu-torch.sh [PIP]
#
# TORCH_INDEX names a mirror of PyTorch's CPU index, or is empty for none.
[ "$(uname)" = Linux ] || exit 0

pip=${1:-pip}
index=${TORCH_INDEX-https://download.pytorch.org/whl/cpu}
torch=$(grep '^torch==' "$(dirname "$0")/pins.txt" | tr -d '\r')+cpu

# Without its dependencies, so that those come from pip's own sources, in their pinned versions.
install() {
    "$pip" install --quiet --no-deps "$@" "$torch"
}

install 2>/dev/null && exit 0  # it is there already, or pip's own sources have it
[ -n "$index" ] && install --index-url "$index" --retries 0 --timeout 10 && exit 0
echo "Going on without the CPU build of torch: pip will fetch about 3 GB of CUDA libraries." >&2
