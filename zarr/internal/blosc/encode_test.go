package blosc

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestEncodeReadsBack(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{1, 2, 4, 8, 16} {
		for _, n := range []int{1, 3, 8, 127, 128, 1001, encodeBlock / size, encodeBlock/size + 1, 2*encodeBlock/size + 777} {
			for _, noisy := range []int{0, size / 2, size} { // bytes of each element
				data := make([]byte, n*size)
				for i := range data {
					if data[i] = byte(i % size); i%size < noisy {
						data[i] = byte(rng.Uint32())
					}
				}
				frame, back := make([]byte, HeaderSize+len(data)), make([]byte, len(data))
				frame = frame[:Encode(frame, data, size)]
				if err := Decode(back, frame); err != nil || !bytes.Equal(back, data) {
					t.Fatalf("%d elements of %d bytes, %d of them noise, do not read back: %v", n, size, noisy, err)
				}
				if most := n*noisy + len(data)/8; n > 1000 && len(frame) > most {
					t.Errorf("%d elements of %d bytes, %d of them noise, take %d bytes", n, size, noisy, len(frame))
				}
			}
		}
	}
}
