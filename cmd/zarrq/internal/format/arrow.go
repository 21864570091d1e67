package format

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// NewArrow returns a Writer of the Arrow IPC stream format.
func NewArrow(out *Buffer, schema *arrow.Schema) Writer {
	return ipc.NewWriter(out, ipc.WithSchema(schema))
}
