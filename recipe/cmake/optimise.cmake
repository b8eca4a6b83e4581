# How hard each library is optimised.
#
#   hot    every pipeline runs it: profile-guided, with ThinLTO
#   fast   runtime libraries, the C API, analyses and the generators
#   small  the dialects and conversions in common use; mostly generated code
#   tiny   rarely used dialects and the tools' start-up code

set(FEEDSTOCK_PROFILE "" CACHE STRING
  "`generate` instruments the hot code; a .profdata path optimises it; empty treats it as fast")
set(FEEDSTOCK_LTO_CACHE "" CACHE PATH "Where ThinLTO keeps its results between builds")

set(FEEDSTOCK_TIERS
  "^lib/(IR|Transforms|Support|Pass|Rewrite|AsmParser|Parser|Bytecode|Interfaces)/ => hot"
  "^lib/Dialect/((Arith|ControlFlow|Func|MemRef|SCF)/IR|Utils)/ => hot"
  "^lib/Conversion/LLVMCommon/ => hot"
  "^lib/(Analysis|ExecutionEngine|TableGen|Tools/mlir-tblgen)/ => fast"
  "^lib/CAPI/ => fast"
  "^tools/mlir-tblgen/ => fast"
  "^(tools|lib/(Tools|Query|Reducer|Remark|Debug))/ => tiny"
  "TransformOps|AMDGPU|AMX|Arm(Neon|SME|SVE)|EmitC|Target/Cpp|GPU|IRDL => tiny"
  "MPI|Mesh|NVVM|OpenACC|OpenMP|Quant|ROCDL|SMT|SPIRV|Shape|Shard(/|To)|Transform/|VCIX|Wasm|X86Vector|XeVM => tiny"
  ". => small")

function(feedstock_tier out target)
  feedstock_lookup(tier ${target} ${FEEDSTOCK_TIERS})
  set(${out} ${tier} PARENT_SCOPE)
endfunction()

function(feedstock_optimise)
  set(fast -O2)
  set(small -Os)
  set(tiny -Oz)
  set(hot -O3)
  if(FEEDSTOCK_PROFILE STREQUAL "generate")
    # MLIR calls through function pointers with many targets per site.
    list(APPEND hot -fprofile-generate "SHELL:-mllvm -vp-counters-per-site=8")
    feedstock_targets(linked "${CMAKE_SOURCE_DIR}" "^EXECUTABLE$")
    list(REMOVE_ITEM linked mlir-tblgen)
    foreach(target IN LISTS linked ITEMS MLIR)
      target_link_options(${target} PRIVATE -fprofile-generate)
    endforeach()
  elseif(NOT FEEDSTOCK_PROFILE)
    set(hot ${fast})
  else()
    list(APPEND hot -flto=thin "-fprofile-use=${FEEDSTOCK_PROFILE}")
    target_link_options(MLIR PRIVATE -flto=thin)
    if(FEEDSTOCK_LTO_CACHE AND NOT APPLE)
      target_link_options(MLIR PRIVATE
        "LINKER:--thinlto-cache-dir=${FEEDSTOCK_LTO_CACHE},--thinlto-cache-policy=cache_size_bytes=200m")
    endif()
  endif()

  feedstock_compiled_targets(targets)
  foreach(target IN LISTS targets)
    feedstock_tier(tier ${target})
    target_compile_options(${target} PRIVATE ${${tier}})
    list(APPEND ${tier}_targets ${target})
  endforeach()

  # The linker keeps the first copy of each inline function, so the best
  # optimised objects go first.
  get_property(members GLOBAL PROPERTY MLIR_STATIC_LIBS)
  set(objects "$<TARGET_OBJECTS:obj.MLIRIR>")
  foreach(target IN LISTS hot_targets fast_targets small_targets tiny_targets)
    string(REGEX REPLACE "^obj\\." "" library ${target})
    if(library IN_LIST members)
      list(APPEND objects "$<TARGET_OBJECTS:${target}>")
    endif()
  endforeach()
  get_target_property(sources MLIR SOURCES)
  list(APPEND objects ${sources})
  list(REMOVE_DUPLICATES objects)
  set_property(TARGET MLIR PROPERTY SOURCES ${objects})

  # train.sh names its stored profile after these objects.
  list(TRANSFORM hot_targets REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE hot_objects)
  file(GENERATE OUTPUT "${CMAKE_BINARY_DIR}/hot-objects.txt" CONTENT "$<JOIN:${hot_objects},\n>\n")
endfunction()
