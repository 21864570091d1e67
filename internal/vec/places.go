package vec

// Places ties consecutive rows, from Row on, to the places At + Step*List[i] of something else.
type Places struct {
	Row, At, Step int
	List          []int32
}

// GatherPlaces is [Gather] for rows whose places are scattered.
func GatherPlaces(dst, src *Vector, p Places) {
	switch dst.Kind.Width() {
	case 0:
		gatherPlaces(dst.Text, src.Text, p)
	case 1:
		gatherPlaces(dst.Data, src.Data, p)
	case 2:
		gatherPlaces(Values[uint16](dst), Values[uint16](src), p)
	case 4:
		gatherPlaces(Values[uint32](dst), Values[uint32](src), p)
	case 8:
		gatherPlaces(Values[uint64](dst), Values[uint64](src), p)
	default:
		gatherPlaces(Values[[2]uint64](dst), Values[[2]uint64](src), p)
	}
	for i := 0; src.Valid != nil && i < len(p.List); i++ {
		if src.IsNull(p.At + p.Step*int(p.List[i])) {
			dst.SetNull(p.Row + i)
		}
	}
}

func gatherPlaces[T any](dst, src []T, p Places) {
	dst, src = dst[p.Row:][:len(p.List)], src[p.At:]
	for i, place := range p.List {
		dst[i] = src[p.Step*int(place)]
	}
}
