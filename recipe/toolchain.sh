# shellcheck shell=bash
# shellcheck disable=SC2034,SC2153,SC2154 # rattler-build sets the variables read here, and other scripts read ours
# Sourced by the scripts that compile: flags, ccache, `cmake_args` and `install_args`.

# No debug information is built, and these flags name the package being built,
# which would split the compiler cache.
CFLAGS=$(sed -E 's/-fdebug-prefix-map=[^ ]+ ?//g' <<<"$CFLAGS")
CXXFLAGS=$(sed -E 's/-fdebug-prefix-map=[^ ]+ ?//g' <<<"$CXXFLAGS")

read -r -a cmake_args <<<"$CMAKE_ARGS"
cmake_args+=(-G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_LIBDIR=lib -DLLVM_ENABLE_WARNINGS=OFF)
# Never empty: under `set -u`, macOS's bash 3.2 takes an empty array for an unset variable.
install_args=(--config Release)
# cmake/optimise.cmake and nanobind choose the levels of optimisation.
if [[ $MLIR_BUILD_KIND == assertions ]]; then
  # The messages name files from the top of the source, and no folder of this build.
  cmake_args+=("-DCMAKE_CXX_FLAGS_RELEASE=-UNDEBUG -D_GLIBCXX_ASSERTIONS -w -fmacro-prefix-map=$SRC_DIR/= -fmacro-prefix-map=$PREFIX/=")
else
  cmake_args+=("-DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG -w")
  # The assertions build keeps the names of internal functions, for stack traces.
  install_args+=(--strip)
fi
if [[ $target_platform == linux-* ]]; then
  cmake_args+=(-DLLVM_USE_LINKER=lld)
  # Clang spends a tenth of its time on page faults without huge pages.
  export GLIBC_TUNABLES=glibc.malloc.hugetlb=1
fi

if [[ -n $MLIR_BUILD_CACHE ]]; then
  cmake_args+=(-DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
  export CCACHE_DIR=$MLIR_BUILD_CACHE/ccache
  export CCACHE_MAXSIZE=4G
  export CCACHE_DEPEND=1 # a miss does not run the preprocessor first
  export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
  # The compiler is installed afresh for each build, so its date says nothing.
  CCACHE_COMPILERCHECK="string:$("$CXX" --version | sed -n 1p)"
  export CCACHE_COMPILERCHECK
fi
