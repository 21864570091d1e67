#include <string.h>

#include "capi.h"

void zarrqExec(handle info, handle context, handle *err) {
	uintptr_t state;
	if (duckdb_v2_table_function_exec_get_local_state(info, &state, err)) return;
	cursor *c = (cursor *)state;
	if (c->count == 0 || c->done == c->rows) {
		zarrqFill(c, info, err);
		return;
	}
	handle chunk, vector, out;
	if (duckdb_v2_table_function_exec_get_output_chunk(info, &chunk, err)) return;
	idx n = c->rows - c->done < VECTOR_SIZE ? c->rows - c->done : VECTOR_SIZE;
	for (idx i = 0; i < c->count; i++) {
		flat_column *column = &c->columns[i];
		if (duckdb_v2_data_chunk_get_vector(chunk, i, &vector, err) || duckdb_v2_vector_set_size(vector, n, err) ||
		    duckdb_v2_vector_get_data_mutable(vector, &out, err)) return;
		memcpy(out, column->values + c->done * column->width, n * column->width);
		if (column->valid) {
			if (duckdb_v2_vector_flat_get_validity_mutable(vector, &out, err)) return;
			memcpy(out, column->valid + c->done / 8, (n + 7) / 8);
		}
	}
	c->done += n;
}

void zarrqFreeCursor(cursor *c) {
	zarrqDestroy(c->thread);
	free(c);
}
