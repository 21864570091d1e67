package cf

import "testing"

func TestLeapSeconds(t *testing.T) {
	const us = "timestamp[us]: "
	utc := func(units string) string { return `"calendar": "UTC", "units": "` + units + `"` }
	checkDecodings(t, Variable{}, []decoding{
		{of(86399, 86400, 86400.5, 86401, nan), utc("seconds since 2016-12-31"),
			us + "2016-12-31T23:59:59 2016-12-31T23:59:59.999999 2016-12-31T23:59:59.999999 2017-01-01T00:00:00 null"},
		{of[int32](0, -2), utc("seconds since 2017-01-01"), us + "2017-01-01T00:00:00 2016-12-31T23:59:59"},
		{of[int32](-1, 1), utc("seconds since 2016-12-31 23:59:60"), us + "2016-12-31T23:59:59 2017-01-01T00:00:00"},
		{of[int32](1), utc("seconds since 2017-01-01 00:59:60 +01:00"), us + "2017-01-01T00:00:00"},
		{of[int32](1), utc("days since 1972-06-30"), us + "1972-06-30T23:59:59.999999"},
		{of[int64](0, 1483228827e6), utc("microseconds since 1970-01-01"), us + "1970-01-01T00:00:00 2017-01-01T00:00:00"},
		// GPS time started on this day, and has been 18 seconds ahead since 2017.
		{of[int64](1261872018e9), utc("ns since 1980-01-06"), "timestamp[ns]: 2020-01-01T00:00:00"},
		{of[int32](1), utc("seconds since 2017-12-31 23:59:60"), "int32: 1; ...not a leap second"},
		{of[int32](1), utc("seconds since 1958-01-01"), "int32: 1; ...before 1970"},
		{of[int32](86400), `"calendar": "tai", "units": "seconds since 2016-12-31"`, us + "2017-01-01T00:00:00"},
		{of[int32](1), `"calendar": "tai", "units": "seconds since 2016-12-31 23:59:60"`, "int32: 1; ...not a date"},
	})
}
