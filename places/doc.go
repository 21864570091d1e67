// Package places holds the points and regions at which a query reads a store.
//
// [Points] are a table. Its columns that name a dimension of the store, or its latitude and longitude,
// locate each row, and the others come along. Make them with [NewPoints], [PointsFromArrow] or [ReadCSV].
//
// [Regions] are polygons in longitude and latitude, each with properties. Make them with [NewRegions].
//
// Package [github.com/zarrq/zarrq/places/geojson] reads both from GeoJSON.
// Both are immutable, safe for concurrent use and cheap to copy, and they survive JSON.
// Either may have up to 50 million rows.
package places
