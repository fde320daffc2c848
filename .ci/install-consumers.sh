#!/bin/bash
# Install, on Debian 12, the real programs that the tests load Lipwright's output in. Run it as root.
# Debian 12's own packages go into the system, and the rest into .consumers/. What is there already is kept.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
consumers=$(dirname "$here")/.consumers
mkdir -p "$consumers"

debian=(chromium firefox-esr libgl1-mesa-dri libegl1 libgl1 fonts-noto-core fonts-wqy-microhei praat libportaudio2 xvfb xauth mono-mcs)
debian+=(qemu-user libc6-{amd64,arm64,armel}-cross) # to run the runtime's libraries for other processors
npm=(gltf-validator@2.0.0-dev.3.10 three@0.188 @pixiv/three-vrm@3 @pixiv/three-vrm-animation@3 puppeteer-core@24 typescript@5)
engines=(godot blender) # Debian 12 has only Godot 3 and Blender 3.4

wanted=()
for package in "${debian[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || wanted+=("$package")
done
command -v npm >/dev/null || wanted+=(npm)
command -v gcc >/dev/null || wanted+=(gcc)
absent=()
for engine in "${engines[@]}"; do
  [[ -x $consumers/$engine/$engine ]] || absent+=("$engine")
done

apt=(apt-get -qq -o DPkg::Lock::Timeout=300)
((${#wanted[@]} + ${#absent[@]} == 0)) || "${apt[@]}" update
((${#wanted[@]} == 0)) || DEBIAN_FRONTEND=noninteractive "${apt[@]}" -y --no-install-recommends install "${wanted[@]}" >/dev/null

jobs=()
for engine in "${absent[@]}"; do
  "$here/get-engine.sh" "$engine" "$consumers/$engine" &
  jobs+=($!)
done
for package in "${npm[@]}"; do
  if [[ ! -d $consumers/node_modules/${package%@*} ]]; then
    npm install --prefix "$consumers" --no-package-lock --no-audit --no-fund --loglevel=error "${npm[@]}"
    break
  fi
done
for job in "${jobs[@]}"; do wait "$job"; done
