package save

import (
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/zarrq/zarrq/internal/calendar"
	"github.com/zarrq/zarrq/internal/jsonx"
	"github.com/zarrq/zarrq/internal/vec"
	"github.com/zarrq/zarrq/reader/internal/diag"
)

// warnIfMisread warns if xarray, with no options, would misread the missing cells of a.
// It goes by the attributes, as xarray does, since raw times are numbers to us.
func (a *array) warnIfMisread(warnings *diag.Warnings) {
	name, units := a.variable.Name, jsonx.String(a.attrs["units"])
	c, named := calendar.Parse(jsonx.String(a.attrs["calendar"]))
	switch {
	case named && c != calendar.Standard && c != calendar.ProlepticGregorian && strings.Contains(units, " since "):
		warnings.Addf(diag.MissingTimes, "%q has missing times, which xarray cannot hold in the %v calendar; open the result there with decode_times=False", name, c)
	case a.distant:
		warnings.Addf(diag.MissingTimes, "%q has missing times, and others before 1678 or after 2261, which xarray then misreads; "+
			"open the result there with decode_times=xarray.coders.CFDatetimeCoder(time_unit='us')", name)
	case arrow.IsInteger(a.variable.Type.ID()) && slices.Contains(durationUnits, units) &&
		a.attrs["dtype"] == nil && a.attrs["scale_factor"] == nil && a.attrs["add_offset"] == nil:
		warnings.Addf(diag.MissingTimes, "%q is in whole %s and has missing cells, which xarray shows as the least int64; "+
			"open the result there with decode_timedelta=False", name, units)
	}
}

// durationUnits are those for which xarray masks integers as durations, even if it then leaves them numbers.
var durationUnits = append([]string{"days", "hours", "minutes"}, unitNames[:]...)

// hasDistantTime reports whether the cells of v have a time beyond the range of NumPy's nanoseconds.
func hasDistantTime(v Variable, cells *vec.Vector) bool {
	t, ok := v.Type.(*arrow.TimestampType)
	if !ok {
		return false
	}
	most := math.MaxInt64 / int64(t.Unit.Multiplier())
	for i, ticks := range vec.Values[int64](cells) {
		if (ticks > most || ticks < -most) && !cells.IsNull(i) {
			return true
		}
	}
	return false
}
