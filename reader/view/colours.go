package view

import (
	"image"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const shades = 256

// A colourScale gives the values from lo to hi a colour.
type colourScale struct {
	lo, hi  float64
	colours [shades]color.RGBA
}

// colourScale runs from blue through grey at zero to red for an anomaly, or
// values well on both sides of zero, and otherwise from dark to light. No colour is
// white, which means missing.
func (c *config) colourScale(value *measure) (*colourScale, error) {
	s := &colourScale{lo: c.lo, hi: c.hi}
	if !c.hasRange {
		s.lo, s.hi = value.extent()
		s.lo, s.hi = widened(s.lo, s.hi, 0)
		if value.isCentred(s.lo, s.hi) {
			s.hi = max(-s.lo, s.hi)
			s.lo = -s.hi
		}
	}
	var colours palette.ColorMap = moreland.SmoothBlueRed()
	if s.lo != -s.hi {
		var err error
		colours, err = moreland.NewLuminance([]color.Color{
			color.RGBA{0x44, 0x01, 0x54, 0xff}, color.RGBA{0x3b, 0x52, 0x8b, 0xff}, color.RGBA{0x21, 0x91, 0x8c, 0xff},
			color.RGBA{0x5e, 0xc9, 0x62, 0xff}, color.RGBA{0xfd, 0xe7, 0x25, 0xff},
		})
		if err != nil {
			return nil, err
		}
	}
	colours.SetMin(0)
	colours.SetMax(shades)
	if diverging, ok := colours.(palette.DivergingColorMap); ok {
		diverging.SetConvergePoint(shades / 2)
	}
	for i := range s.colours {
		colour, err := colours.At(float64(i) + 0.5)
		if err != nil {
			return nil, err
		}
		s.colours[i] = color.RGBAModel.Convert(colour).(color.RGBA)
	}
	return s, nil
}

func (s *colourScale) at(v float64) color.RGBA {
	return s.colours[int(min(max((v-s.lo)/(s.hi-s.lo)*shades, 0), shades-1))]
}

// bar returns the colour bar, which draws its colours on img.
func (s *colourScale) bar(value *measure, length vg.Length, img *image.RGBA) *plot.Plot {
	p := newPlot()
	p.HideX()
	setAxis(&p.Y, value, s.lo, s.hi, length, labelHeight)
	p.Add(plotterFunc(func(area draw.Canvas, _ *plot.Plot) {
		bottom, top := int(area.Min.Y/pixel), int(area.Max.Y/pixel)
		for y := bottom; y <= top; y++ {
			v := s.lo + (s.hi-s.lo)*(float64(y-bottom)/float64(max(top-bottom, 1)))
			row := img.Rect.Max.Y - 1 - y
			fill(img, image.Rect(int(area.Min.X/pixel), row, int(area.Max.X/pixel), row+1), s.at(v))
		}
		drawFrame(area)
	}))
	return p
}
