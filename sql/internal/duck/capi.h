// The functions of DuckDB 2.0.0 that this package calls and the Go bindings do not wrap.
// The linker checks only their names, so compare each with DuckDB's headers before changing the version in go.mod.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef void *handle;
typedef uint64_t idx;
typedef struct { const char *ptr; idx len; } text;
typedef struct { int32_t months, days; int64_t micros; } interval;
typedef struct { uintptr_t id; void *destroy, *equals; } opaque;

// duckdb_static_extension.h

typedef struct {
	uint32_t version;
	void *set_error, *internal;
	const char *name, *extension_version, *api_version;
	void *entry_cpp, *entry_capi_v1, *entry_capi_v2;
} descriptor;

int32_t duckdb_register_static_extension(void *describe);

// duckdb.h

handle duckdb_create_config_option(void);
void duckdb_destroy_config_option(handle *option);
void duckdb_config_option_set_name(handle option, const char *name);
void duckdb_config_option_set_type(handle option, handle type);
void duckdb_config_option_set_default_value(handle option, handle value);
int duckdb_register_config_option(handle connection, handle option);
handle duckdb_to_arrow_schema(handle options, handle *types, char **names, idx count, void *schema);
handle duckdb_data_chunk_to_arrow(handle options, handle chunk, void *array);

// duckdb_v2.h. A function returns 0, or else leaves its error in *err.

typedef struct { void *get_api; handle extension, context, *err; } extension_input;

enum { ERROR_INPUT_INVALID = 2001 };
enum { PARAMETER_POSITIONAL_ONLY = 0, PARAMETER_NAMED_ONLY = 3 };

int duckdb_v2_error_info_set_code(handle error, int code);
int duckdb_v2_error_info_set_text(handle error, text *message);

int duckdb_v2_context_get_factory(handle context, handle *factory, handle *err);
int duckdb_v2_context_get_config(handle context, handle *config, handle *err);
int duckdb_v2_config_get_option_value(handle config, text *name, handle *value, int *scope, handle *err);

int duckdb_v2_factory_create_type_from_text(handle factory, text *name, handle *type, handle *err);
int duckdb_v2_logical_type_to_text(handle type, char *buffer, idx capacity, idx *length, handle *err);
int duckdb_v2_logical_type_destroy(handle *type);

int duckdb_v2_value_create_null(handle factory, handle type, handle *value, handle *err);
int duckdb_v2_value_destroy(handle *value);
int duckdb_v2_value_is_null(handle value, bool *result, handle *err);
int duckdb_v2_value_get_logical_type(handle value, handle *type, handle *err);
int duckdb_v2_value_get_float(handle value, float *result, handle *err);
int duckdb_v2_value_get_double(handle value, double *result, handle *err);
int duckdb_v2_value_get_varchar(handle value, text *result, handle *err);
int duckdb_v2_value_get_interval(handle value, interval *result, handle *err);
int duckdb_v2_value_get_child_count(handle value, idx *count, handle *err);
int duckdb_v2_value_get_child(handle value, idx index, handle *child, handle *err);
int duckdb_v2_value_to_string(handle value, char *buffer, idx capacity, idx *length, handle *err);

int duckdb_v2_expression_get_type(handle expression, int *kind, handle *err);
int duckdb_v2_expression_get_return_type(handle expression, handle *type, handle *err);
int duckdb_v2_expression_get_child_count(handle expression, idx *count, handle *err);
int duckdb_v2_expression_get_child(handle expression, idx index, handle *child, handle *err);
int duckdb_v2_expression_constant_get_value(handle expression, handle *value, handle *err);
int duckdb_v2_expression_column_ref_get_index(handle expression, idx *index, handle *err);
int duckdb_v2_expression_function_get_name(handle expression, text *name, handle *err);

int duckdb_v2_data_chunk_get_vector(handle chunk, idx index, handle *vector, handle *err);
int duckdb_v2_vector_set_size(handle vector, idx size, handle *err);
int duckdb_v2_vector_get_data_mutable(handle vector, handle *data, handle *err);
int duckdb_v2_vector_flat_get_validity_mutable(handle vector, handle *bits, handle *err);
int duckdb_v2_vector_get_child(handle vector, idx index, handle *child, handle *err);
int duckdb_v2_vector_get_arena(handle vector, handle *arena, handle *err);
int duckdb_v2_arena_allocate(handle arena, idx size, handle *bytes, handle *err);

int duckdb_v2_table_function_create(handle factory, handle *function, handle *err);
int duckdb_v2_table_function_destroy(handle *function);
int duckdb_v2_table_function_set_name(handle function, text *name, handle *err);
int duckdb_v2_table_function_set_user_data(handle function, opaque *data, handle *err);
int duckdb_v2_table_function_set_projection_pushdown(handle function, bool on, handle *err);
int duckdb_v2_table_function_set_bind_callback(handle function, void *callback, handle *err);
int duckdb_v2_table_function_set_filter_pushdown_callback(handle function, void *callback, handle *err);
int duckdb_v2_table_function_set_init_global_callback(handle function, void *callback, handle *err);
int duckdb_v2_table_function_set_init_local_callback(handle function, void *callback, handle *err);
int duckdb_v2_table_function_set_exec_callback(handle function, void *callback, handle *err);
int duckdb_v2_table_function_get_signature(handle function, handle *signature, handle *err);
int duckdb_v2_function_signature_add_parameter(handle signature, text *name, handle type, handle preset, int kind, handle *err);
int duckdb_v2_extension_register_table_function(handle extension, handle function, handle *err);

int duckdb_v2_function_bind_get_user_data(handle info, uintptr_t *id, handle *err);
int duckdb_v2_function_bind_get_arg_value(handle info, idx index, handle *value, handle *err);
int duckdb_v2_function_bind_set_bind_data(handle info, opaque *data, handle *err);
int duckdb_v2_table_function_bind_add_result_column(handle result, text *name, handle type, handle *err);
int duckdb_v2_table_function_bind_set_cardinality(handle result, idx rows, bool exact, handle *err);

int duckdb_v2_table_function_filter_pushdown_get_bind_data(handle info, uintptr_t *id, handle *err);
int duckdb_v2_table_function_filter_pushdown_get_filter_count(handle info, idx *count, handle *err);
int duckdb_v2_table_function_filter_pushdown_get_filter(handle info, idx index, handle *expression, handle *err);
int duckdb_v2_table_function_filter_pushdown_get_column_index(handle info, idx index, idx *column, handle *err);

int duckdb_v2_table_function_init_global_get_bind_data(handle info, uintptr_t *id, handle *err);
int duckdb_v2_table_function_init_global_get_column_count(handle info, idx *count, handle *err);
int duckdb_v2_table_function_init_global_get_column_index(handle info, idx index, idx *column, handle *err);
int duckdb_v2_table_function_init_global_set_global_state(handle info, opaque *state, handle *err);
int duckdb_v2_table_function_init_global_set_max_threads(handle info, idx threads, handle *err);

int duckdb_v2_table_function_init_local_get_global_state(handle info, uintptr_t *id, handle *err);
int duckdb_v2_table_function_init_local_set_local_state(handle info, opaque *state, handle *err);

int duckdb_v2_table_function_exec_get_local_state(handle info, uintptr_t *id, handle *err);
int duckdb_v2_table_function_exec_get_output_chunk(handle info, handle *chunk, handle *err);

// The rest is ours.

// The most rows that DuckDB takes at a time.
enum { VECTOR_SIZE = 2048 };

// A flat_column has values of a fixed width and, if any is null, a bit for each.
typedef struct { const uint8_t *values, *valid; idx width; } flat_column;

// A cursor is the place of one of DuckDB's threads in its batch. If count is 0, only Go can copy the batch.
typedef struct { uintptr_t thread; idx done, rows, count; flat_column *columns; } cursor;

// In cursor.c.

void zarrqExec(handle info, handle context, handle *err);
void zarrqFreeCursor(cursor *c);

// In Go.

int32_t zarrqDescribe(descriptor *extension);
void zarrqLoad(extension_input *input);
void zarrqBind(handle info, handle result, handle context, handle *err);
void zarrqOfferFilters(handle info, handle context, handle *err);
void zarrqStartScan(handle info, handle context, handle *err);
void zarrqStartThread(handle info, handle context, handle *err);
void zarrqFill(cursor *c, handle info, handle *err);
void zarrqDestroy(uintptr_t id);
