package view

import (
	"cmp"
	"image"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	margin        vg.Length = 7
	keyWidth      vg.Length = 20
	colorBarWidth vg.Length = 62
)

// painter is the one plotter through which gonum draws a figure's layers.
type painter struct{ figure *Figure }

func (pt painter) Plot(c draw.Canvas, p *plot.Plot) {
	f := pt.figure
	if f.cells == nil {
		for _, tick := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
			if y := c.Y(p.Y.Norm(tick.Value)); !tick.IsMinor() && c.ContainsY(y) && y > c.Min.Y+1 {
				c.StrokeLine2(draw.LineStyle{Color: faint, Width: 0.5}, c.Min.X, y, c.Max.X, y)
			}
		}
	}
	layers := slices.Clone(f.layers)
	for _, l := range f.layers {
		if l.under != nil {
			beneath := *l
			beneath.depth, beneath.paint = areas, l.under
			layers = append(layers, &beneath)
		}
	}
	slices.SortStableFunc(layers, func(a, b *layer) int { return cmp.Compare(a.depth, b.depth) })
	for _, l := range layers {
		l.paint(f.pen(c, p, l))
	}
}

// draw lays the figure out on a canvas, and leaves the figure as it was.
func (f *Figure) draw(c draw.Canvas, withLegend bool) {
	p := *f.Plot
	if p.BackgroundColor != nil {
		c.SetColor(p.BackgroundColor)
		c.Fill(c.Path())
		p.BackgroundColor = nil
	}
	c = draw.Crop(c, margin, -margin, margin/2, -margin)
	shrinkToFit(&p.Title.TextStyle, p.Title.Text, c.Size().X)
	if len(f.panels) > 0 {
		f.drawPanels(c, p.Title.TextStyle)
		return
	}
	whole := c
	var legend [][]*layer
	if withLegend {
		legend = f.legendRows(c.Size().X)
	}
	c = draw.Crop(c, 0, 0, vg.Length(len(legend))*f.legendLineHeight(), 0)
	if f.scale != nil {
		c = draw.Crop(c, 0, -colorBarWidth, 0, 0)
	}
	f.x.fit(&p.X, 6.5*p.X.Tick.Label.Font.Size, c.Size().X)
	f.y.fit(&p.Y, 4.5*p.Y.Tick.Label.Font.Size, c.Size().Y)
	shrinkToFit(&p.X.Label.TextStyle, p.X.Label.Text, 0.85*c.Size().X)
	shrinkToFit(&p.Y.Label.TextStyle, p.Y.Label.Text, 0.8*c.Size().Y)
	uncrowdNames(&p, c)
	if f.square {
		c = squared(&p, c)
	}
	f.drawLegend(legend, whole, c.Min.Y)
	if p.Title.Text != "" { // centred on the whole, where there is most room
		c.FillText(p.Title.TextStyle, vg.Point{X: whole.Center().X, Y: c.Max.Y + p.Title.TextStyle.FontExtents().Descent}, p.Title.Text)
		c.Max.Y -= p.Title.TextStyle.Rectangle(p.Title.Text).Size().Y + p.Title.Padding
		p.Title.Text = ""
	}
	drawAxes(&p, c)
	if f.scale != nil {
		f.scale.drawBar(p.DataCanvas(c), &p)
	}
}

// drawAxes draws the plot. Left to itself, gonum reserves room for a log axis's
// label at the wrong place, so it is given a blank one.
func drawAxes(p *plot.Plot, c draw.Canvas) {
	x, y, axes := p.X.Label, p.Y.Label, p.DataCanvas(c)
	if isLog(&p.X) && x.Text != "" {
		p.X.Label.Text = " "
		defer c.FillText(x.TextStyle, vg.Point{X: axes.Center().X, Y: c.Min.Y + x.TextStyle.FontExtents().Descent}, x.Text)
	}
	if isLog(&p.Y) && y.Text != "" {
		p.Y.Label.Text = " "
		left := c.Min.X + y.TextStyle.Height(" ") - y.TextStyle.FontExtents().Descent
		y.TextStyle.Rotation += math.Pi / 2
		defer c.FillText(y.TextStyle, vg.Point{X: left, Y: axes.Center().Y}, y.Text)
	}
	p.Draw(c)
}

func (f *Figure) drawPanels(c draw.Canvas, titleStyle text.Style) {
	if title := f.Plot.Title.Text; title != "" {
		c.FillText(titleStyle, vg.Point{X: c.Center().X, Y: c.Max.Y}, title)
		c.Max.Y -= titleStyle.Height(title) + margin/2
	}
	shared := f.sharesLegend()
	if first := f.panels[0]; shared {
		legend := first.legendRows(c.Size().X)
		c.Min.Y += vg.Length(len(legend)) * first.legendLineHeight()
		first.drawLegend(legend, c, c.Min.Y)
	}
	rows, columns := f.panelShape()
	for i, panel := range f.panels {
		panel.draw(draw.Tiles{Rows: rows, Cols: columns}.At(c, i%columns, i/columns), !shared)
	}
}

// sharesLegend reports whether every panel would have the same legend, so that one will do.
func (f *Figure) sharesLegend() bool {
	named := func(panel *Figure) []*layer {
		return slices.DeleteFunc(slices.Clone(panel.layers), func(l *layer) bool { return l.name == "" })
	}
	alike := func(a, b *layer) bool {
		return a.name == b.name && a.depth == b.depth && a.color == b.color && a.dashed == b.dashed && a.marked == b.marked
	}
	first := f.panels[0]
	return !slices.ContainsFunc(f.panels, func(panel *Figure) bool {
		return len(panel.panels) > 0 || panel.journal != first.journal || !slices.EqualFunc(named(panel), named(first), alike)
	})
}

func shrinkToFit(style *text.Style, line string, room vg.Length) {
	if width := style.Width(line); width > room {
		style.Font.Size *= max(room/width, 0.5)
	}
}

// uncrowdNames turns the names along the x axis if they would overlap, and
// leaves some out on either axis if that is not enough.
func uncrowdNames(p *plot.Plot, c draw.Canvas) {
	names, _ := p.X.Tick.Marker.(plot.ConstantTicks)
	style, room := &p.X.Tick.Label, p.DataCanvas(c).Size().X/vg.Length(len(names))
	if slices.ContainsFunc(names, func(t plot.Tick) bool { return style.Width(t.Label) > 0.92*room }) {
		style.Rotation, style.XAlign, style.YAlign = math.Pi/4, draw.XRight, draw.YCenter
		if room < 2*style.Font.Size {
			style.Rotation, style.XAlign = math.Pi/2, draw.XRight-0.04 // clear of the ticks
		}
	}
	size := p.DataCanvas(c).Size()
	spaceNames(&p.X, size.X)
	spaceNames(&p.Y, size.Y)
}

func spaceNames(axis *plot.Axis, length vg.Length) {
	if names, ok := axis.Tick.Marker.(plot.ConstantTicks); ok && len(names) > 0 {
		var kept plot.ConstantTicks
		fit := max(int(length/axis.Tick.Label.Font.Size), 1)
		for run := range slices.Chunk(names, (len(names)+fit-1)/fit) {
			kept = append(kept, run[0])
		}
		axis.Tick.Marker = kept
	}
}

// squared shrinks a canvas until a unit is as long on both axes.
func squared(p *plot.Plot, c draw.Canvas) draw.Canvas {
	size := p.DataCanvas(c).Size()
	spanX, spanY := vg.Length(p.X.Max-p.X.Min), vg.Length(p.Y.Max-p.Y.Min)
	unit := min(size.X/spanX, size.Y/spanY)
	spareX, spareY := (size.X-unit*spanX)/2, (size.Y-unit*spanY)/2
	return draw.Crop(c, spareX, -spareX, spareY, -spareY)
}

// legendRows breaks the named layers into rows. The legend stands below the
// axes, where it can hide no data.
func (f *Figure) legendRows(room vg.Length) [][]*layer {
	const mostRows = 6
	var rows [][]*layer
	used := room
	for _, l := range f.layers {
		if l.name == "" {
			continue
		}
		if used += f.legendWidth(l); used > room {
			rows, used = append(rows, nil), f.legendWidth(l)
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], l)
	}
	if len(rows) > mostRows {
		rows = append(rows[:mostRows-1], []*layer{{name: "and more", key: func(pen) {}}})
	}
	return rows
}

func (f *Figure) legendWidth(l *layer) vg.Length {
	return keyWidth + 2*margin + f.Plot.Legend.TextStyle.Width(l.name)
}

func (f *Figure) legendLineHeight() vg.Length { return 1.5 * f.Plot.Legend.TextStyle.Font.Size }

func (f *Figure) drawLegend(rows [][]*layer, c draw.Canvas, top vg.Length) {
	unit := plot.Axis{Max: 1, Scale: plot.LinearScale{}}
	unitSquare := &plot.Plot{X: unit, Y: unit}
	style := f.Plot.Legend.TextStyle
	style.YAlign = draw.YCenter
	for i, row := range rows {
		at := vg.Point{X: c.Center().X + margin/2, Y: top - vg.Length(i+1)*f.legendLineHeight()}
		for _, l := range row {
			at.X -= f.legendWidth(l) / 2
		}
		for _, l := range row {
			key := draw.Canvas{Canvas: c.Canvas, Min: at, Max: at.Add(vg.Point{X: keyWidth, Y: style.Font.Size})}
			l.key(f.pen(key, unitSquare, l))
			c.FillText(style, vg.Point{X: key.Max.X + margin/2, Y: key.Center().Y + 1}, l.name)
			at.X += f.legendWidth(l)
		}
	}
}

// drawBar draws the colour bar to the right of the axes.
func (s *colorScale) drawBar(axes draw.Canvas, p *plot.Plot) {
	const steps = 64
	bar := axes
	bar.Min.X, bar.Max.X = axes.Max.X+margin, axes.Max.X+margin+9
	img := image.NewNRGBA(image.Rect(0, 0, 8, steps))
	for i := range 8 * steps {
		img.Set(i%8, i/8, rampAt(1-float64(i/8)/(steps-1)))
	}
	bar.DrawImage(bar.Rectangle, img)
	style, widest := p.Y.Tick.Label, vg.Length(0)
	style.XAlign = draw.XLeft
	for _, tick := range (linearTicks{count: min(int(bar.Size().Y/30), 5)}).Ticks(s.lo, s.hi) {
		bar.FillText(style, vg.Point{X: bar.Max.X + 3, Y: bar.Y(s.fraction(tick.Value)) + 1}, tick.Label)
		widest = max(widest, style.Width(tick.Label))
	}
	style = p.Y.Label.TextStyle
	style.Rotation, style.YAlign = math.Pi/2, draw.YTop
	bar.FillText(style, vg.Point{X: min(bar.Max.X+widest+5, axes.Max.X+colorBarWidth-margin), Y: bar.Center().Y}, s.label)
}
