sorus_library(python sorus_abstract ${SORUS_UTF8PROC})

# Embeds the prelude's files, each as a stem and a raw string. The suffix spares the compiler counting it.
set(stems derivatives complexes classes objects overloads ranges slices iterators dicts texts exceptions timsort lists tuples numbers python reflection math math_special dataclasses typing collections builtins_exceptions builtins operator functools itertools cmath numpy_types numpy_order numpy numpy_shape numpy_create numpy_join numpy_index numpy_ufunc numpy_elementwise numpy_floats numpy_reduce numpy_sort numpy_products numpy_matrices numpy_einsum numpy_grids linalg_errors linalg linalg_twins linalg_derived numpy_signal numpy_statistics numpy_sets fft strides scalars ndarray dtypes methods ops_gather ops_network ops sorus_transforms sorus live_tables live)
set(prelude
    prelude/language/derivatives.py
    prelude/language/complexes.py
    prelude/language/classes.py
    prelude/language/objects.py
    prelude/language/overloads.py
    prelude/language/ranges.py
    prelude/language/slices.py
    prelude/language/iterators.py
    prelude/language/dicts.py
    prelude/language/texts.py
    prelude/language/exceptions.py
    prelude/language/timsort.py
    prelude/language/lists.py
    prelude/language/tuples.py
    prelude/language/numbers.py
    prelude/language/python.py
    prelude/language/reflection.py
    prelude/stdlib/math.py
    prelude/stdlib/math_special.py
    prelude/stdlib/dataclasses.py
    prelude/stdlib/typing.py
    prelude/stdlib/collections.py
    prelude/stdlib/builtins/_exceptions.py
    prelude/stdlib/builtins/__init__.py
    prelude/stdlib/operator.py
    prelude/stdlib/functools.py
    prelude/stdlib/itertools.py
    prelude/stdlib/cmath.py
    prelude/numpy/_core/types.py
    prelude/numpy/_core/order.py
    prelude/numpy/_core/convert.py
    prelude/numpy/_core/shape.py
    prelude/numpy/_core/create.py
    prelude/numpy/_core/join.py
    prelude/numpy/_core/index.py
    prelude/numpy/_core/ufuncs.py
    prelude/numpy/_core/elementwise.py
    prelude/numpy/_core/floats.py
    prelude/numpy/_core/reduce.py
    prelude/numpy/_core/sort.py
    prelude/numpy/_core/products.py
    prelude/numpy/lib/_matrices.py
    prelude/numpy/lib/_einsum.py
    prelude/numpy/lib/_grids.py
    prelude/numpy/linalg/_errors.py
    prelude/numpy/linalg/_factorisations.py
    prelude/numpy/linalg/_twins.py
    prelude/numpy/linalg/_derived.py
    prelude/numpy/lib/_signal.py
    prelude/numpy/lib/_statistics.py
    prelude/numpy/lib/_sets.py
    prelude/numpy/fft.py
    prelude/numpy/lib/stride_tricks.py
    prelude/numpy_attributes/scalars.py
    prelude/numpy_attributes/ndarray.py
    prelude/numpy_attributes/dtypes.py
    prelude/numpy_attributes/methods.py
    prelude/sorus/ops/_gather.py
    prelude/sorus/ops/_network.py
    prelude/sorus/ops/__init__.py
    prelude/sorus/_transforms.py
    prelude/sorus/__init__.py
    prelude/live/_tables.py
    prelude/live/__init__.py
)
list(TRANSFORM prelude PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${prelude})
set(embedded "")
foreach(stem path IN ZIP_LISTS stems prelude)
  file(READ ${path} text)
  string(APPEND embedded "{\"${stem}\", R\"python(${text})python\"sv},\n")
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/prelude_files.new "${embedded}")
file(COPY_FILE ${CMAKE_CURRENT_BINARY_DIR}/prelude_files.new ${CMAKE_CURRENT_BINARY_DIR}/prelude_files.inc
     ONLY_IF_DIFFERENT)
target_include_directories(sorus_python PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
