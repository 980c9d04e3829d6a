#!/usr/bin/env bash
# Runs a Windows Python with these arguments under Wine, with a home of its own. The first run fills .wine/ with that
# Python, sayso's dependencies and a git for Windows, which it builds from Debian's source in about three minutes.
# Needs micromamba, and Debian's wine, wine64, gcc-mingw-w64-x86-64-win32 and libz-mingw-w64-dev.
set -euo pipefail
cd "$(dirname "$0")/../.."
tools=$PWD/.wine
packages=$tools/venv/Lib/site-packages
export WINEPREFIX=$tools/prefix WINEDEBUG=-all WINEPATH=$tools/bin WINEDLLOVERRIDES=winedbg.exe=d
unset PYTHONDONTWRITEBYTECODE

windows() {
  # Python cannot start under Wine on a standard stream that is a file.
  true | HOME=$tools/home SAYSO_HOME=$tools/home/.sayso wine "$@" 2>&1 | cat
}

build_git() {
  mkdir -p "$tools/git/lists/partial" "$tools/git/sources" "$tools/bin"
  cd "$tools/git"
  for list in /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources; do
    if [ -f "$list" ]; then sed -E 's/^(Types: )?deb( |$)/\1deb-src\2/' "$list" >"sources/${list##*/}"; fi
  done
  apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/sources")
  apt+=(-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache")
  "${apt[@]}" update
  "${apt[@]}" source --download-only git
  tar xf git_*.orig.tar.xz --strip-components 1
  for header in NTSecAPI.h Psapi.h tlHelp32.h; do echo "#include <${header,,}>" >$header; done # letter case counts here
  sed -i '1i #undef DETECT_MSYS_TTY' compat/winansi.c # it asks for a pipe's name, and crashes on Wine's answer
  cross=x86_64-w64-mingw32
  make -s -j2 git.exe uname_S=MINGW uname_R=3 MSYSTEM=MINGW64 CC=$cross-gcc AR=$cross-ar RC="$cross-windres -O coff" \
    CFLAGS="-O0 -w" LDFLAGS=-static USE_LIBPCRE= USE_NED_ALLOCATOR= \
    NO_GETTEXT=1 NO_ICONV=1 NO_OPENSSL=1 NO_CURL=1 NO_EXPAT=1
  mv git.exe "$tools/bin/"
  rm -rf "$tools/git"
}

mkdir -p "$tools/home"
trap 'wineserver -k || true' EXIT
[ -f "$tools/bin/git.exe" ] || (build_git)
if [ ! -f "$tools/venv/pyvenv.cfg" ]; then
  CONDA_OVERRIDE_WIN=10 micromamba create --quiet --yes --prefix "$tools/python" --platform win-64 \
    --channel conda-forge python=3.11
  windows winecfg -v win10
  windows "$tools/python/python.exe" -m venv --without-pip .wine/venv
fi
if [ ! "$packages/sayso.pth" -nt pyproject.toml ]; then
  # Later builds of cryptography need bcryptprimitives.dll, which Wine 8 lacks.
  .venv/bin/uv pip install --quiet --compile-bytecode --python-platform windows --python-version 3.11 \
    --only-binary :all: --target "$packages" -r pyproject.toml 'cryptography<43' pytest hypothesis securesystemslib
  echo "Z:$PWD/src" >"$packages/sayso.pth"
fi
windows "$tools/venv/Scripts/python.exe" "$@"
