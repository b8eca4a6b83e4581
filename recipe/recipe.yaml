schema_version: 1

context:
  # conda_build_config.yaml lists the versions. The patches for one alone are in patches/<major>/.
  # The default is for conda-smithy, which also reads the recipe without any variant.
  version: ${{ mlir_version | default("0.0.0") }}
  major: ${{ (version | split("."))[0] }}
  build_number: ${{ package_build_number }}
  # The staging output sees a variant's value only through the context.
  upstream_sha256: ${{ source_sha256 }}
  macos_sdk: ${{ CONDA_BUILD_SYSROOT | default(env.get("CONDA_BUILD_SYSROOT", default="")) }}
  # Unused: conda-smithy keeps only the keys that a recipe names, and chooses its runners by this one.
  runner: ${{ github_actions_labels | default("") }}
  upstream_url: https://github.com/llvm/llvm-project/releases/download/llvmorg-${{ version }}/llvm-project-${{ version }}.src.tar.xz
  # LLVM keeps its ABI within a minor version, and conda-forge does not build every release.
  llvm: ${{ (version | split("."))[:2] | join(".") }}.*
  kind: ${{ mlir_build }}
  assertions: ${{ kind == "assertions" }}
  # Solvers take a package that has this only where nothing else will do.
  penalty: ${{ 1 if assertions else 0 }}
  # Exact pins point down the graph. Constraints that point up would be a
  # cycle, so they name this string instead.
  build_string: ${{ "assertions" if assertions else "split" }}_${{ build_number }}
  # What supplies libLLVM. On macOS, where a library's symbols are bound to it by name, conda-forge's serves.
  libllvm: ${{ "libmlir-llvm" ~ major ~ " ==" ~ version ~ " " ~ build_string if linux else "libllvm" ~ major ~ " " ~ llvm }}
  # Where ccache, ThinLTO and training keep their results; unset, nothing is kept.
  build_cache: ${{ env.get("MLIR_BUILD_CACHE", default="") }}
  # Runtime libraries that need a GPU's driver, and so stay out of the common packages.
  gpu_runtimes: lib/libmlir_{cuda,vulkan}_runtime.*
  # Of MLIR, of our additions, and of what notices.sh finds in LLVM's Support library, which is linked into much of the compile.
  licences: Apache-2.0 WITH LLVM-exception AND BSD-2-Clause AND BSD-3-Clause AND CC0-1.0 AND ISC AND Spencer-94 AND Unicode-DFS-2015 AND Unicode-DFS-2016
  # nanobind is BSD-3-Clause, and its hash map MIT.
  bindings_licences: ${{ licences }} AND MIT

recipe:
  name: mlir-split
  version: ${{ version }}

build:
  number: ${{ build_number }}
  variant:
    down_prioritize_variant: ${{ penalty }}
  # conda-forge has no shared libLLVM for Windows.
  skip: win
  dynamic_linking:
    overlinking_behavior: error

outputs:
  # The one compile. Each output that inherits it picks its files. rattler-build gives
  # such an output none of the top level's build number, string and tests.
  - staging:
      name: mlir-compile
    source:
      url: ${{ env.get("MLIR_SOURCE_URL", default=upstream_url) }}
      sha256: ${{ env.get("MLIR_SOURCE_SHA256", default=upstream_sha256) }}
      # build.sh applies patches/: rattler-build would overwrite a line that differs.
    build:
      script:
        file: build.sh
        env:
          MLIR_VERSION: ${{ version }}
          MLIR_BUILD_KIND: ${{ kind }}
          MLIR_BUILD_CACHE: ${{ build_cache }}
          # Upstream's llvm/lib/Support, or a folder with the files that notices.sh reads from it.
          MLIR_NOTICES: ${{ env.get("MLIR_NOTICES", default="llvm/lib/Support") }}
          # rattler-build does not pass this to a staging script. On Linux, the compiler's activation replaces it.
          CONDA_BUILD_SYSROOT: ${{ macos_sdk if osx else "" }}
          # Unused by the script: it puts the inputs' content into the cache's key.
          MLIR_INPUTS_DIGEST: ${{ env.get("MLIR_INPUTS_DIGEST", default="") }}
    requirements:
      build:
        - ${{ compiler("c") }}
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
        - ccache
        - cmake
        - ninja
        - patch
        - xz
        - compiler-rt ${{ cxx_compiler_version }}.*
        - llvm-tools ${{ cxx_compiler_version }}.*
        # With a version, so that MLIR is not compiled once per Python.
        - python 3.12.*
        - if: linux
          then: lld ${{ cxx_compiler_version }}.*
      host:
        - llvmdev ${{ llvm }}
        # LLVM's CMake package looks for these.
        - libxml2-devel
        - zlib
        - zstd
        - if: linux
          then:
            - libvulkan-headers >=1.4.311
            - libvulkan-loader
            # Headers, and a stub of the driver. An old version suits the most drivers.
            - cuda-version 12.2.*
            - cuda-crt-dev_${{ target_platform }}
            - cuda-cudart-dev_${{ target_platform }}
            - cuda-driver-dev_${{ target_platform }}

  # The switch. Every package of the assertions build needs it, and it admits no other
  # build. It needs nothing, so that adding it changes only what is installed already.
  - package:
      name: mlir-assertions
    build:
      string: ${{ build_string }}
      skip: not assertions
    requirements:
      run_constraints:
        - libmlir-runtime${{ major }} ==${{ version }} ${{ build_string }}
        - libmlir-cuda-runtime${{ major }} ==${{ version }} ${{ build_string }}
        - libmlir-vulkan-runtime${{ major }} ==${{ version }} ${{ build_string }}
        - libmlir-llvm${{ major }} ==${{ version }} ${{ build_string }}
        - libmlir${{ major }} ==${{ version }} ${{ build_string }}
        - libmlir ==${{ version }} ${{ build_string }}
        - mlir-tools ==${{ version }} ${{ build_string }}
        - mlir-test-tools ==${{ version }} ${{ build_string }}
        - mlir-python ==${{ version }} *_${{ build_string }}
    tests:
      - script: pytest -p no:cacheprovider tests/mlir-assertions
        files: {recipe: [tests/mlir-assertions/]}
        requirements: {run: [mlir-python, mlir-tools, pytest]}
    about:
      summary: Switches an environment to the MLIR that has assertions
      license: BSD-3-Clause
      license_file: linkcheck/LICENSE.txt

  - package:
      name: libmlir-runtime${{ major }}
    inherit: {from: mlir-compile, run_exports: false}
    build:
      number: ${{ build_number }}
      string: ${{ build_string }}
      # Every other package needs this one, so it checks the compile for all.
      script:
        - MLIR_VERSION=${{ version }} MLIR_BUILD_KIND=${{ kind }} python "$RECIPE_DIR/inputs_digest.py" inputs.sha256
        - python "$RECIPE_DIR/check_owners.py" "$RECIPE_DIR/recipe.yaml" installed.txt
      files:
        include:
          - lib/libmlir_*.{so.*,*.dylib}
        exclude:
          - ${{ gpu_runtimes }}
    requirements:
      build:
        - ${{ compiler("c") }}
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
        - python 3.12.*
        - pyyaml
        - wcmatch
      run:
        - if: assertions
          then: ${{ pin_subpackage("mlir-assertions", exact=True) }}
      run_constraints:
        # conda-forge's package of this name has the same files.
        - libmlir${{ major }} ==${{ version }} ${{ build_string }}
      run_exports:
        - ${{ pin_subpackage("libmlir-runtime" ~ major, upper_bound="x.x") }}
    tests:
      - {script: tests/alone.py, requirements: {build: [mlir-linkcheck]}}
      - script: bash tests/libmlir-runtime/run.sh
        files: {recipe: [tests/libmlir-runtime/]}
        requirements:
          run:
            - mlir-tools ==${{ version }} ${{ build_string }}
    about:
      summary: The libraries that code compiled by MLIR calls

  - package:
      name: libmlir-vulkan-runtime${{ major }}
    inherit: {from: mlir-compile, run_exports: false}
    build:
      number: ${{ build_number }}
      string: ${{ build_string }}
      skip: not linux
      files:
        - lib/libmlir_vulkan_runtime.so.*
    requirements:
      build:
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
      host:
        - libvulkan-loader
      ignore_run_exports:
        from_package: [libvulkan-loader]
      run:
        # It calls nothing newer. The export would ask for the newest loader, which admits only its own headers.
        - libvulkan-loader >=1.1,<2
        - if: assertions
          then: ${{ pin_subpackage("mlir-assertions", exact=True) }}
      run_exports:
        - ${{ pin_subpackage("libmlir-vulkan-runtime" ~ major, upper_bound="x.x") }}
    tests:
      - {script: tests/alone.py, requirements: {build: [mlir-linkcheck]}}
      - script: pytest -p no:cacheprovider -o pythonpath="$PWD/jit/tests/gpu" tests/libmlir-vulkan-runtime
        files: {recipe: [tests/libmlir-vulkan-runtime/, jit/tests/gpu/validation.py]}
        requirements:
          run:
            - ${{ compiler("c") }}
            - ${{ stdlib("c") }}
            - libvulkan-headers
            - llvm-tools ${{ llvm }}
            - mesa-lavapipe
            - mlir-python ==${{ version }} *_${{ build_string }}
            - mlir-tools ==${{ version }} ${{ build_string }}
            - pytest
            - spirv-tools
            - vulkan-validation-layers
    about:
      summary: Launches MLIR's SPIR-V kernels through Vulkan

  - package:
      name: libmlir-cuda-runtime${{ major }}
    inherit: {from: mlir-compile, run_exports: false}
    build:
      number: ${{ build_number }}
      string: ${{ build_string }}
      skip: not linux
      files:
        - lib/libmlir_cuda_runtime.so.*
      dynamic_linking:
        overlinking_behavior: error
        missing_dso_allowlist: [libcuda.so.1]
    requirements:
      build:
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
      run:
        - __cuda >=12
        - if: assertions
          then: ${{ pin_subpackage("mlir-assertions", exact=True) }}
      run_exports:
        - ${{ pin_subpackage("libmlir-cuda-runtime" ~ major, upper_bound="x.x") }}
    # Without the driver, these need CONDA_OVERRIDE_CUDA=12, and load the stub in its place.
    tests:
      - script: tests/alone.py
        requirements:
          build:
            - mlir-linkcheck
            - cuda-version 12.2.*
            - cuda-driver-dev_${{ target_platform }}
      - script: pytest -ra -p no:cacheprovider tests/libmlir-cuda-runtime
        files: {recipe: [tests/libmlir-cuda-runtime/]}
        requirements:
          build:
            - pytest
            - cuda-version 12.2.*
            - cuda-driver-dev_${{ target_platform }}
            - cuda-nvcc-tools
          run:
            - mlir-tools ==${{ version }} ${{ build_string }}
    about:
      summary: Launches MLIR's PTX kernels through the CUDA driver

  - package:
      name: libmlir-llvm${{ major }}
    inherit: {from: mlir-compile, run_exports: false}
    build:
      number: ${{ build_number }}
      string: ${{ build_string }}
      skip: not linux
      files:
        - lib/mlir[0-9]*/libLLVM.so.*
    requirements:
      build:
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
      host:
        - zlib
        - zstd
      run:
        - if: assertions
          then: ${{ pin_subpackage("mlir-assertions", exact=True) }}
      run_exports:
        - ${{ pin_subpackage("libmlir-llvm" ~ major, upper_bound="x.x") }}
    tests:
      - {script: tests/alone.py, requirements: {build: [mlir-linkcheck]}}
      - script: python tests/common/llvm_jit.py "$PREFIX"/lib/mlir${{ major }}/libLLVM.so.*
        files: {recipe: [tests/common/llvm_jit.py]}
        requirements: {build: [python]}
    about:
      summary: conda-forge's libLLVM, linked so that it works beside another LLVM

  # A program whose run path has only lib/ needs a libLLVM there. This build links to ours, and the next one takes
  # its place where conda-forge's package owns that name.
  - package:
      name: libmlir-llvm-link${{ major }}
    build:
      string: ${{ build_string }}
      skip: not linux
      script: cd "$PREFIX/lib" && ln -s mlir${{ major }}/libLLVM.so.* .
    requirements:
      host:
        - ${{ pin_subpackage("libmlir-llvm" ~ major, exact=True) }}
      run:
        - ${{ pin_subpackage("libmlir-llvm" ~ major, exact=True) }}
      run_constraints:
        - libllvm${{ major }} <0a0
    tests:
      - script: python tests/common/llvm_jit.py "$PREFIX"/lib/libLLVM.so.${{ major }}.*
        files: {recipe: [tests/common/llvm_jit.py]}
        requirements: {build: [python]}
    about:
      summary: Supplies a libLLVM in lib/
      license: BSD-3-Clause
      license_file: linkcheck/LICENSE.txt

  - package:
      name: libmlir-llvm-link${{ major }}
    build:
      string: libllvm_${{ build_string }}
      variant:
        down_prioritize_variant: ${{ penalty + 1 }}
      skip: not linux
    requirements:
      run:
        - libllvm${{ major }} ${{ llvm }}
        - ${{ pin_subpackage("libmlir-llvm" ~ major, exact=True) }}
    tests:
      - script: python tests/common/llvm_jit.py "$PREFIX"/lib/libLLVM.so.${{ major }}.*
        files: {recipe: [tests/common/llvm_jit.py]}
        requirements: {build: [python]}
    about:
      summary: Supplies a libLLVM in lib/
      license: BSD-3-Clause
      license_file: linkcheck/LICENSE.txt

  - package:
      name: libmlir${{ major }}
    inherit: {from: mlir-compile, run_exports: false}
    build:
      number: ${{ build_number }}
      string: ${{ build_string }}
      files:
        - lib/libMLIR.{so.*,*.dylib}
    requirements:
      build:
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
      host:
        # Alone, conda-forge's libllvm could be newer than any llvmdev, and its run export would then rule out `mlir`.
        - if: osx
          then: llvmdev ${{ llvm }}
        - ${{ libllvm }}
      run:
        - ${{ libllvm }}
        - if: linux
          then: libmlir-llvm-link${{ major }} ==${{ version }} *${{ build_string }}
        # Users of conda-forge's package of this name expect the runtime libraries.
        - ${{ pin_subpackage("libmlir-runtime" ~ major, exact=True) }}
      run_exports:
        - ${{ pin_subpackage("libmlir" ~ major, upper_bound="x.x") }}
    tests:
      - {script: tests/alone.py, requirements: {build: [mlir-linkcheck]}}
      - script: bash tests/common/run_cpp.sh tests/libmlir/lower.cpp
        files: {recipe: [tests/libmlir/, tests/common/]}
        requirements:
          run:
            # On macOS, Clang needs llvm-tools of its own version, and `mlir` needs that of MLIR's.
            - if: osx
              then: clangxx_${{ target_platform }} ${{ major }}.*
              else: ${{ compiler("cxx") }}
            - ${{ stdlib("c") }}
            - mlir ==${{ version }} ${{ build_string }}
    about:
      summary: MLIR's C++ library, with every upstream dialect and pass

  - package:
      name: libmlir-execution-engine${{ major }}
    inherit: {from: mlir-compile, run_exports: false}
    build:
      number: ${{ build_number }}
      string: ${{ build_string }}
      files:
        - lib/libMLIRExecutionEngineShared.{so.*,*.dylib}
    requirements:
      build:
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
      host:
        - if: osx
          then: llvmdev ${{ llvm }}
        - ${{ libllvm }}
        - ${{ pin_subpackage("libmlir" ~ major, exact=True) }}
      run:
        - ${{ libllvm }}
        - ${{ pin_subpackage("libmlir" ~ major, exact=True) }}
      run_constraints:
        # conda-forge's `mlir` has the same file.
        - mlir ==${{ version }} ${{ build_string }}
      run_exports:
        - ${{ pin_subpackage("libmlir-execution-engine" ~ major, upper_bound="x.x") }}
    tests:
      - {script: tests/alone.py, requirements: {build: [mlir-linkcheck]}}
      - script: bash tests/common/run_cpp.sh tests/libmlir-execution-engine/jit.cpp
        files: {recipe: [tests/libmlir-execution-engine/, tests/common/]}
        requirements:
          run:
            - if: osx
              then: clangxx_${{ target_platform }} ${{ major }}.*
              else: ${{ compiler("cxx") }}
            - ${{ stdlib("c") }}
            - mlir ==${{ version }} ${{ build_string }}
    about:
      summary: MLIR's JIT

  - package:
      name: libmlir-c${{ major }}
    inherit: {from: mlir-compile, run_exports: false}
    build:
      number: ${{ build_number }}
      string: ${{ build_string }}
      files:
        - lib/libMLIR-C.{so.*,*.dylib}
    requirements:
      build:
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
      host:
        - if: osx
          then: llvmdev ${{ llvm }}
        - ${{ libllvm }}
        - ${{ pin_subpackage("libmlir" ~ major, exact=True) }}
        - ${{ pin_subpackage("libmlir-execution-engine" ~ major, exact=True) }}
      run:
        - ${{ libllvm }}
        - ${{ pin_subpackage("libmlir" ~ major, exact=True) }}
        - ${{ pin_subpackage("libmlir-execution-engine" ~ major, exact=True) }}
      run_exports:
        - ${{ pin_subpackage("libmlir-c" ~ major, upper_bound="x.x") }}
    tests:
      - {script: tests/alone.py, requirements: {build: [mlir-linkcheck]}}
      - script: bash tests/libmlir-c/run.sh
        files: {recipe: [tests/libmlir-c/, tests/common/]}
        requirements:
          run:
            - if: osx
              then: clang_${{ target_platform }} ${{ major }}.*
              else: ${{ compiler("c") }}
            - ${{ stdlib("c") }}
            - mlir ==${{ version }} ${{ build_string }}
    about:
      summary: MLIR's C API

  - package:
      name: libmlir
    inherit: {from: mlir-compile, run_exports: false}
    build:
      number: ${{ build_number }}
      string: ${{ build_string }}
      files:
        include:
          - lib/lib{MLIR,MLIRExecutionEngineShared,MLIR-C}.{so,dylib}
          # On macOS, a versioned name has a digit before the suffix.
          - lib/libmlir_*[a-z].{so,dylib}
        exclude:
          - ${{ gpu_runtimes }}
    requirements:
      run:
        - ${{ pin_subpackage("libmlir-runtime" ~ major, exact=True) }}
        - ${{ pin_subpackage("libmlir" ~ major, exact=True) }}
        - ${{ pin_subpackage("libmlir-execution-engine" ~ major, exact=True) }}
        - ${{ pin_subpackage("libmlir-c" ~ major, exact=True) }}
      run_constraints:
        - mlir ==${{ version }} ${{ build_string }}
      run_exports:
        - ${{ pin_subpackage("libmlir-runtime" ~ major, upper_bound="x.x") }}
        - ${{ pin_subpackage("libmlir" ~ major, upper_bound="x.x") }}
        - ${{ pin_subpackage("libmlir-execution-engine" ~ major, upper_bound="x.x") }}
        - ${{ pin_subpackage("libmlir-c" ~ major, upper_bound="x.x") }}
    tests:
      - {script: tests/alone.py, requirements: {build: [mlir-linkcheck]}}
      - script: python tests/libmlir-links/jit.py
        files: {recipe: [tests/libmlir-links/]}
        requirements: {build: [python]}
    about:
      summary: Unversioned links to MLIR's shared libraries

  - package:
      name: mlir-tools
    inherit: {from: mlir-compile, run_exports: false}
    build:
      number: ${{ build_number }}
      string: ${{ build_string }}
      files:
        - bin/mlir-{opt,translate,runner,query,reduce,rewrite}
        - bin/{mlir,mlir-pdll,tblgen}-lsp-server
        - bin/{mlir-pdll,mlir-irdl-to-cpp,mlir-linalg-ods-yaml-gen,mlir-src-sharder,tblgen-to-irdl}
    requirements:
      build:
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
      host:
        - if: osx
          then: llvmdev ${{ llvm }}
        - ${{ libllvm }}
        - ${{ pin_subpackage("libmlir" ~ major, exact=True) }}
        - ${{ pin_subpackage("libmlir-execution-engine" ~ major, exact=True) }}
      run:
        - ${{ libllvm }}
        - ${{ pin_subpackage("libmlir" ~ major, exact=True) }}
        - ${{ pin_subpackage("libmlir-execution-engine" ~ major, exact=True) }}
        # llvm-symbolizer, for the stack after a failed assertion.
        - if: assertions
          then: llvm-tools ${{ llvm }}
      run_constraints:
        - mlir ==${{ version }} ${{ build_string }}
    tests:
      - {script: tests/alone.py, requirements: {build: [mlir-linkcheck]}}
      - script: bash tests/mlir-tools/run.sh
        files: {recipe: [tests/mlir-tools/, tests/common/]}
      - if: linux
        then:
          script: LD_PRELOAD="$PREFIX/lib/libLLVM.so.19.1" bash tests/mlir-tools/run.sh
          files: {recipe: [tests/mlir-tools/, tests/common/]}
          requirements: {run: [libllvm19]}
    about:
      summary: mlir-opt, mlir-translate, mlir-runner, the language servers and the other tools

  - package:
      name: mlir-test-tools
    inherit: {from: mlir-compile, run_exports: false}
    build:
      number: ${{ build_number }}
      string: ${{ build_string }}
      files:
        - bin/{FileCheck,not,count,split-file}
    requirements:
      build:
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
      run:
        - if: assertions
          then: ${{ pin_subpackage("mlir-assertions", exact=True) }}
      run_constraints:
        # Earlier ones have bin/split-file.
        - llvm-tools >=16
    tests:
      - {script: tests/alone.py, requirements: {build: [mlir-linkcheck]}}
      - script: bash tests/mlir-test-tools/run.sh
        files: {recipe: [tests/mlir-test-tools/]}
    about:
      summary: FileCheck, not, count and split-file, for lit suites

  - package:
      name: mlir
    inherit: {from: mlir-compile, run_exports: false}
    build:
      number: ${{ build_number }}
      string: ${{ build_string }}
      files:
        - bin/mlir-tblgen
        - include/{mlir,mlir-c}/**
        - lib/cmake/mlir/**
        - lib/libMLIR*.a
        - share/licenses/mlir/**
        - share/mlir/**
        - src/python/**
    requirements:
      build:
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
      host:
        # mlir-tblgen links LLVMSupport statically.
        - zlib
        - zstd
      run:
        - ${{ pin_subpackage("libmlir", exact=True) }}
        - ${{ pin_subpackage("mlir-tools", exact=True) }}
        - ${{ pin_subpackage("mlir-test-tools", exact=True) }}
        - llvmdev ${{ llvm }}
        # find_package(LLVM) needs their development files.
        - libxml2-devel
        - zlib
        - zstd
      run_exports:
        - ${{ pin_subpackage("libmlir-runtime" ~ major, upper_bound="x.x") }}
        - ${{ pin_subpackage("libmlir" ~ major, upper_bound="x.x") }}
        - ${{ pin_subpackage("libmlir-execution-engine" ~ major, upper_bound="x.x") }}
        - ${{ pin_subpackage("libmlir-c" ~ major, upper_bound="x.x") }}
        # The CMake targets link it too.
        - if: linux
          then: ${{ pin_subpackage("libmlir-llvm" ~ major, upper_bound="x.x") }}
          else: ${{ libllvm }}
        # What is built on the assertions build does not run on the release build.
        - if: assertions
          then: ${{ pin_subpackage("mlir-assertions", upper_bound="x.x") }}
    tests:
      - package_contents:
          files:
            exists:
              - include/mlir/IR/OpBase.td
              - lib/libMLIRTableGen.a
              - share/mlir/gdb-scripts/prettyprinters.py
              - share/mlir/lldb-scripts/mlirDataFormatters.py
              - share/mlir/generate-test-checks.py
            not_exists:
              - lib/libMLIR{IR,Support,ExecutionEngine,CAPIIR}.a
              - lib/lib*Test*
      - {script: tests/alone.py, requirements: {build: [mlir-linkcheck]}}
      - script: bash tests/mlir/run.sh
        files: {recipe: [tests/mlir/, tests/common/, tests/libmlir-execution-engine/jit.cpp]}
        requirements:
          run:
            - if: osx
              then: clangxx_${{ target_platform }} ${{ major }}.*
              else: ${{ compiler("cxx") }}
            - ${{ stdlib("c") }}
            - cmake
            - ninja
            - mlir-linkcheck
      - if: linux
        then:
          script: bash tests/mlir/like_rust.sh
          files: {recipe: [tests/mlir/like_rust.sh, tests/mlir/both_apis.c]}
          requirements:
            run:
              - ${{ compiler("c") }}
              - ${{ compiler("cxx") }}
              - ${{ stdlib("c") }}
              - lld ${{ cxx_compiler_version }}.*
    about:
      summary: Headers, TableGen files, the CMake package and mlir-tblgen

  # One file for every version and build, so nothing here may come from the context.
  - package:
      name: mlir-jit
      # Its own, as in jit/pyproject.toml.
      version: "1.0.0"
    source:
      path: jit
    build:
      noarch: python
      number: 0
      string: py_0
      variant:
        down_prioritize_variant: 0
      script: python -m pip install . --no-deps --no-build-isolation
    requirements:
      host:
        - python ${{ python_min }}.*
        - pip
        - hatchling >=1.27
      run:
        - python >=${{ python_min }}
        - numpy
    tests:
      - script: python tests/mlir-jit/run.py
        files: {recipe: [tests/mlir-jit/]}
        requirements: {run: [mlir-python]}
    about:
      summary: Compiles MLIR for this machine, and calls it with NumPy arrays
      license: BSD-3-Clause
      license_file: LICENSE.txt

  # One build per Python, from the sources that `mlir` installs.
  - package:
      name: mlir-python
    # What the script reads. Named here, an edit to them rebuilds this package alone.
    source:
      - {path: bindings, target_directory: bindings}
      - {path: python, target_directory: python}
    build:
      string: py${{ python | version_to_buildstring }}_${{ build_string }}
      script:
        file: bindings/build.sh
        env:
          MLIR_BUILD_KIND: ${{ kind }}
          MLIR_BUILD_CACHE: ${{ build_cache }}
          MLIR_LICENCES: ${{ bindings_licences }}
    requirements:
      build:
        - ${{ compiler("c") }}
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
        - ccache
        - cmake
        - ninja
        - if: linux
          then:
            - lld ${{ cxx_compiler_version }}.*
            - llvm-tools ${{ cxx_compiler_version }}.*
            - xz
      host:
        - python
        # Later versions break upstream's tests.
        - nanobind >=2.9,<2.13
        # For its stub generator, on Python 3.10.
        - typing_extensions
        - ${{ libllvm }}
        - ${{ pin_subpackage("mlir", exact=True) }}
        - ${{ pin_subpackage("libmlir" ~ major, exact=True) }}
        - ${{ pin_subpackage("libmlir-execution-engine" ~ major, exact=True) }}
        - ${{ pin_subpackage("libmlir-c" ~ major, exact=True) }}
      run:
        - python
        - numpy
        - pyyaml
        # A range, so that a new mlir-jit needs no new build of this package.
        - mlir-jit >=1,<2
        - ${{ libllvm }}
        - ${{ pin_subpackage("libmlir-runtime" ~ major, exact=True) }}
        - ${{ pin_subpackage("libmlir" ~ major, exact=True) }}
        - ${{ pin_subpackage("libmlir-execution-engine" ~ major, exact=True) }}
        - ${{ pin_subpackage("libmlir-c" ~ major, exact=True) }}
        # llvm-symbolizer, for the stack after a failed assertion.
        - if: assertions
          then: llvm-tools ${{ llvm }}
      run_constraints:
        - mlir ==${{ version }} ${{ build_string }}
        # conda-forge's has the same files.
        - mlir-python-bindings ==${{ version }} *_${{ build_string }}
      ignore_run_exports:
        from_package: [mlir]
    tests:
      - package_contents:
          files:
            exists:
              - "**/site-packages/mlir/py.typed"
            not_exists:
              - "**/libMLIRPythonCAPI.*.*"
      - {script: tests/alone.py, requirements: {build: [mlir-linkcheck]}}
      - script: pytest -p no:cacheprovider tests/mlir-python
        files: {recipe: [tests/mlir-python/]}
        requirements: {run: [mlir-linkcheck, pip, pytest]}
      - if: linux
        then:
          script: pytest -p no:cacheprovider tests/second-llvm
          files: {recipe: [tests/second-llvm/, tests/common/llvm_jit.py, tests/mlir-python/harness.py]}
          requirements: {run: [libllvm19, pytest]}
    about:
      summary: MLIR's Python bindings, with the JIT
      license: ${{ bindings_licences }}

  - package:
      name: mlir-python-bindings
    build:
      string: py${{ python | version_to_buildstring }}_${{ build_string }}
      script: cp "$PREFIX"/share/licenses/mlir/* .
    requirements:
      host:
        - python
        - ${{ pin_subpackage("mlir", exact=True) }}
      run:
        - python
        - ${{ pin_subpackage("mlir-python", exact=True) }}
        - ${{ pin_subpackage("mlir", exact=True) }}
      ignore_run_exports:
        from_package: [mlir]
    tests:
      - script: python tests/mlir-python/harness.py
        files: {recipe: [tests/mlir-python/harness.py]}
    about:
      summary: conda-forge's name for mlir-python together with mlir

  - package:
      name: mlir-linkcheck
      # Its own, as in linkcheck/pyproject.toml: it checks any version of LLVM.
      version: "1.2.0"
    source:
      path: linkcheck
    build:
      noarch: python
      # With MLIR's version, since the build number starts again at each.
      string: py_${{ version }}_${{ build_string if assertions else build_number }}
      script: python -m pip install . --no-deps --no-build-isolation
      python:
        entry_points:
          - mlir-linkcheck = mlir_linkcheck.cli:main
    requirements:
      host:
        - python ${{ python_min }}.*
        - pip
        - setuptools >=77
      run:
        - python >=${{ python_min }}
        - py-lief >=0.16
        - zstandard
    tests:
      - script: python tests/mlir-linkcheck/run.py
        files: {recipe: [tests/mlir-linkcheck/]}
    about:
      summary: Finds second copies of LLVM and MLIR in an environment, wheel or process
      license: BSD-3-Clause
      license_file: LICENSE.txt

about:
  homepage: https://mlir.llvm.org
  repository: https://github.com/llvm/llvm-project
  documentation: https://mlir.llvm.org/docs/
  license: ${{ licences }}
  license_file:
    - LICENSE.TXT
    - LICENSE.*.txt
  summary: MLIR in separate packages that share one LLVM and one MLIR

extra:
  feedstock-name: mlir
  # The linter needs an entry. This is conda-forge's general team; a fork names its own.
  recipe-maintainers:
    - conda-forge/core
