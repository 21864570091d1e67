package duck

// #include "capi.h"
import "C"

import (
	"errors"
	"fmt"
	"unsafe"

	bindings "github.com/duckdb/duckdb-go-bindings"
)

// version is the release of DuckDB that capi.h describes.
const version = "v2.0.0"

var (
	functions     []*Function
	extensionName = C.CString("zarrq")
	apiVersion    = C.CString(version)
)

// Register adds functions to every database that is opened afterwards. Call it once.
func Register(list ...*Function) error {
	// Another module of a program can raise the version, and wrong declarations would corrupt memory.
	if linked := bindings.LibraryVersion(); linked != version {
		return fmt.Errorf("DuckDB %s is linked, and %s is needed: require github.com/duckdb/duckdb-go/v2 v2.20000.0", linked, version)
	}
	functions = list
	if C.duckdb_register_static_extension(C.zarrqDescribe) != 0 {
		return errors.New("DuckDB refused the extension zarrq")
	}
	return nil
}

//export zarrqDescribe
func zarrqDescribe(d *C.descriptor) C.int32_t {
	d.version, d.name, d.extension_version, d.api_version = 1, extensionName, apiVersion, apiVersion
	d.entry_capi_v2 = C.zarrqLoad
	return 0
}

//export zarrqLoad
func zarrqLoad(input *C.extension_input) {
	respond(input.err, func(c *callback) error {
		for _, f := range functions {
			c.register(input.extension, c.factory(input.context), f)
		}
		return nil
	})
}

func (c *callback) register(extension, factory C.handle, f *Function) {
	function := get(c, func(out *C.handle) C.int { return C.duckdb_v2_table_function_create(factory, out, c.err) })
	c.later(func() { C.duckdb_v2_table_function_destroy(&function) })
	c.check(C.duckdb_v2_table_function_set_name(function, c.text(f.Name), c.err))
	c.check(C.duckdb_v2_table_function_set_user_data(function, handOver(f), c.err))
	c.check(C.duckdb_v2_table_function_set_projection_pushdown(function, true, c.err))
	c.check(C.duckdb_v2_table_function_set_bind_callback(function, C.zarrqBind, c.err))
	c.check(C.duckdb_v2_table_function_set_filter_pushdown_callback(function, C.zarrqOfferFilters, c.err))
	c.check(C.duckdb_v2_table_function_set_init_global_callback(function, C.zarrqStartScan, c.err))
	c.check(C.duckdb_v2_table_function_set_init_local_callback(function, C.zarrqStartThread, c.err))
	c.check(C.duckdb_v2_table_function_set_exec_callback(function, C.zarrqExec, c.err))

	signature := get(c, func(out *C.handle) C.int { return C.duckdb_v2_table_function_get_signature(function, out, c.err) })
	for i, p := range f.Parameters {
		t, kind, preset := c.newType(factory, p.Type), C.int(C.PARAMETER_POSITIONAL_ONLY), C.handle(nil)
		if i > 0 {
			kind = C.PARAMETER_NAMED_ONLY
			preset = c.ownValue(func(out *C.handle) C.int { return C.duckdb_v2_value_create_null(factory, t, out, c.err) })
		}
		c.check(C.duckdb_v2_function_signature_add_parameter(signature, c.text(p.Name), t, preset, kind, c.err))
	}
	c.check(C.duckdb_v2_extension_register_table_function(extension, function, c.err))
}

// SessionSetting names the setting whose text tells a callback which connection it serves.
const SessionSetting = "zarrq_session"

// AddSessionSetting makes SessionSetting known to a connection's database. Call it once for each database.
func AddSessionSetting(conn Conn) error {
	option, name := C.duckdb_create_config_option(), C.CString(SessionSetting)
	defer C.duckdb_destroy_config_option(&option)
	defer C.free(unsafe.Pointer(name))
	varchar, empty := bindings.CreateLogicalType(bindings.TypeVarchar), bindings.CreateVarchar("")
	defer bindings.DestroyLogicalType(&varchar)
	defer bindings.DestroyValue(&empty)

	C.duckdb_config_option_set_name(option, name)
	C.duckdb_config_option_set_type(option, C.handle(varchar.Ptr))
	C.duckdb_config_option_set_default_value(option, C.handle(empty.Ptr))
	if C.duckdb_register_config_option(C.handle(conn.handle.Ptr), option) != 0 {
		return errors.New("DuckDB refused the setting " + SessionSetting)
	}
	return nil
}

// setting returns the text of a setting, or "" in a database that lacks it.
func (c *callback) setting(context C.handle, name string) string {
	config := get(c, func(out *C.handle) C.int { return C.duckdb_v2_context_get_config(context, out, c.err) })
	var value C.handle
	var scope C.int
	if C.duckdb_v2_config_get_option_value(config, c.text(name), &value, &scope, nil) != 0 {
		return ""
	}
	defer C.duckdb_v2_value_destroy(&value)
	text, _ := c.value(value).(string)
	return text
}
