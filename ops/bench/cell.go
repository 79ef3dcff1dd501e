package main

import "fmt"

// The fleet's forest is cut into 400 cells, of 200 m a side.
const (
	cellsAcross = 20
	cellSide    = side / cellsAcross
	cellPrefix  = "Cell"
)

// cell numbers a square of the forest, row by row.
type cell int16

const (
	// everywhere is the cell of a tick, which all shards hear of.
	everywhere cell = cellsAcross * cellsAcross
	// nowhere is that of a player's value, which none does.
	nowhere cell = -1
)

var (
	cellNames  = numbered(cellPrefix, int(everywhere))
	chestNames = numbered("Chest", chestsPerCell)
)

func numbered(prefix string, count int) (names []string) {
	for n := range count {
		names = append(names, fmt.Sprint(prefix, n))
	}
	return names
}

func (c cell) centre() (x, y float64) {
	return (float64(c%cellsAcross) + 0.5) * cellSide, (float64(c/cellsAcross) + 0.5) * cellSide
}

// around returns a cell and its neighbours, which a shard streams in for a player there.
func (c cell) around() (cells []cell) {
	column, row := c%cellsAcross, c/cellsAcross
	for y := max(row-1, 0); y <= min(row+1, cellsAcross-1); y++ {
		for x := max(column-1, 0); x <= min(column+1, cellsAcross-1); x++ {
			cells = append(cells, y*cellsAcross+x)
		}
	}
	return cells
}

// cells cuts the forest up. Each part keeps its trees in their random order.
func (f *forest) cells() []forest {
	parts := make([]forest, everywhere)
	for _, t := range f.trees {
		part := &parts[int(t.at[1]/cellSide)*cellsAcross+int(t.at[0]/cellSide)]
		part.trees = append(part.trees, t)
	}
	return parts
}
