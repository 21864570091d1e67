package place

import (
	"bytes"
	"slices"
)

// A row is one of the first of a file, as some delimiter splits it.
type row struct {
	delimiter rune
	offset    int
	cells     []string // without the empty ones at the end
	fields    int
	// parted says that a blank line follows.
	parted bool
}

// findHeader returns the row of names among the first bytes of a file, which are all of it if whole is set.
//
// A wrong choice gives columns whose names locate nothing, which is an error later, and never a wrong point.
func findHeader(head []byte, whole bool) (best row, ok bool) {
	if !whole {
		head = head[:bytes.LastIndexByte(head, '\n')+1]
	}
	bestScore := -1
	for _, delimiter := range ",;\t|" {
		rows := firstRows(head, delimiter)
		if i := slices.IndexFunc(rows, namesBothDegrees); i >= 0 {
			return rows[i], true
		}
		if len(rows) == 0 {
			continue
		}
		i := headerAmong(rows)
		score := 0
		for _, r := range rows[i:] {
			if r.fields == rows[i].fields && r.fields > 1 {
				score++
			}
		}
		// Decimal commas split the rows evenly, but not the header.
		if slices.ContainsFunc(rows[i].cells, isNumber) {
			score /= len(rows)
		}
		if score > bestScore && (score > 0 || !ok) {
			best, bestScore, ok = rows[i], score, true
		}
	}
	return best, ok
}

func firstRows(head []byte, delimiter rune) (rows []row) {
	const most = 200
	in := newCSV(bytes.NewReader(head), delimiter)
	in.LazyQuotes = true
	for len(rows) < most {
		offset := int(in.InputOffset())
		cells, err := in.Read()
		if err != nil {
			break
		}
		r := row{delimiter: delimiter, offset: offset, fields: len(cells), cells: trimCells(cells)}
		if n := len(rows); n > 0 && (len(r.cells) == 0 || head[offset] == '\n' || head[offset] == '\r') {
			rows[n-1].parted = true
		}
		if len(r.cells) > 0 {
			rows = append(rows, r)
		}
	}
	return rows
}

func namesBothDegrees(r row) bool {
	has := func(role Role) bool {
		return slices.ContainsFunc(r.cells, func(name string) bool { return RoleOf(name) == role })
	}
	return has(Latitude) && has(Longitude)
}

func isNumber(cell string) bool {
	n, _, _ := scanNumber(cell)
	return !n.IsNaN()
}

// headerAmong passes over titles: rows above one of names that are narrower than it, or set apart from it.
func headerAmong(rows []row) int {
	header := 0
	for i := 1; i < len(rows)-1; i++ {
		if slices.ContainsFunc(rows[i].cells, isNumber) {
			if len(rows[i].cells) >= len(rows[len(rows)-1].cells) {
				break
			}
			continue
		}
		isApart := rows[i-1].parted && !rows[i].parted && len(rows[i].cells) == len(rows[header].cells) && header == i-1 && header < 3
		if len(rows[i].cells) > len(rows[header].cells) || isApart || rows[header].fields != rows[i+1].fields && rows[i].fields == rows[i+1].fields && rows[i-1].parted {
			header = i
		}
	}
	return header
}
