package gltf

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/coppice/coppice/internal/app/cli/importer/scene"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
)

const (
	noParent = -1
	// maxPathBytes keeps the paths of a deep tree from taking quadratic memory. A longer one matches no pattern.
	maxPathBytes = 1024
)

// visit is a node of the scene, with what it has from the nodes above it.
type visit struct {
	scene.Node
	node *node
	path string
	mesh *mesh
}

func (r *reader) label(index int) string {
	if n := r.Nodes[index]; n != nil && n.Name != "" {
		return fmt.Sprintf("nodes[%d] %.100q", index, n.Name)
	}
	return fmt.Sprintf("nodes[%d]", index)
}

// parents refuses nodes that don't form trees, as glTF demands. A walk then meets each node once at most.
func (r *reader) parents() ([]int, error) {
	parents := slices.Repeat([]int{noParent}, len(r.Nodes))
	for i, n := range r.Nodes {
		if n == nil {
			return nil, refuse("%s is null; %s", r.label(i), again)
		}
		for _, child := range n.Children {
			if _, err := lookUp(r.Nodes, "nodes", child); err != nil {
				return nil, refuse("%s: a child %v; %s", r.label(i), err, again)
			}
			c := int(*child)
			if parents[c] != noParent {
				return nil, refuse("%s is a child of both %s and %s, so the nodes form a loop or share a branch; "+
					"give each node one parent", r.label(c), r.label(parents[c]), r.label(i))
			}
			parents[c] = i
		}
	}
	// Each climb marks its way, and ends at an earlier one's mark. To meet its own is a loop.
	climbs := make([]int, len(parents))
	for start := range parents {
		i := start
		for i != noParent && climbs[i] == 0 {
			climbs[i] = start + 1
			i = parents[i]
		}
		if i != noParent && climbs[i] == start+1 {
			return nil, refuse("%s is its own ancestor; break this loop of nodes", r.label(i))
		}
	}
	return parents, nil
}

// roots returns those of the file's own scene, or else of its first. Without scenes, it returns every root.
func (r *reader) roots(parents []int) ([]*integer, error) {
	if len(r.Scenes) == 0 && r.Scene == nil {
		var roots []*integer
		for i, parent := range parents {
			if parent == noParent {
				roots = append(roots, new(integer(i)))
			}
		}
		return roots, nil
	}
	chosen := *cmp.Or(r.Scene, new(integer))
	if !chosen.isValid() || chosen >= integer(len(r.Scenes)) {
		return nil, refuse("scene refers to scenes[%v], but the file has %d; %s", chosen, len(r.Scenes), again)
	}
	r.LeaveOut("other scenes", len(r.Scenes)-1)
	roots := r.Scenes[int(chosen)].Nodes
	listed := map[integer]bool{}
	for _, root := range roots {
		if _, err := lookUp(r.Nodes, "nodes", root); err != nil {
			return nil, refuse("scenes[%v] %v; %s", chosen, err, again)
		}
		if listed[*root] || parents[int(*root)] != noParent {
			return nil, refuse("scenes[%v] holds %s twice, or a node and its child; list each root once",
				chosen, r.label(int(*root)))
		}
		listed[*root] = true
	}
	return roots, nil
}

// walk returns the scene's nodes, parents first. Siblings go by name, since instances
// in one place are told apart by their order, and an exporter's own order may change.
func (r *reader) walk() ([]*visit, error) {
	parents, err := r.parents()
	if err != nil {
		return nil, err
	}
	roots, err := r.roots(parents)
	if err != nil {
		return nil, err
	}
	visits := []*visit{{Node: scene.Node{World: space.Identity}, node: &node{Children: roots}}}
	for i := 0; i < len(visits); i++ {
		parent := visits[i]
		slices.SortStableFunc(parent.node.Children, func(a, b *integer) int {
			return cmp.Compare(r.Nodes[int(*a)].Name, r.Nodes[int(*b)].Name)
		})
		for _, child := range parent.node.Children {
			v, err := r.enter(parent, int(*child))
			if err != nil {
				return nil, err
			}
			visits = append(visits, v)
		}
	}
	r.LeaveOut("nodes outside the scene", len(r.Nodes)-len(visits[1:]))
	return visits[1:], nil
}

func (r *reader) enter(parent *visit, index int) (*visit, error) {
	n := r.Nodes[index]
	v := &visit{node: n, path: n.Name}
	if parent.path != "" {
		v.path = parent.path + "/" + n.Name
	}
	if len(v.path) > maxPathBytes {
		v.path = "…"
	}
	v.Label = r.label(index)
	v.Branch = r.Enter(parent.Branch, n.Name, v.path)
	local, err := n.transform()
	if err != nil {
		return nil, v.Errorf("%v; %s", err, again)
	}
	v.World = parent.World.Times(local)
	if n.Mesh == nil {
		return v, nil
	}
	v.mesh, err = lookUp(r.Meshes, "meshes", n.Mesh)
	if err != nil {
		return nil, v.Errorf("it %v; %s", err, again)
	}
	return v, nil
}

func (n *node) transform() (space.Transform, error) {
	pose := space.Rest
	matrix := [16]float64{0: 1, 5: 1, 10: 1, 15: 1}
	err := cmp.Or(
		copyNumbers(pose.At[:], n.Translation, "translation"),
		copyNumbers(pose.Rotation[:], n.Rotation, "rotation"),
		copyNumbers(pose.Scale[:], n.Scale, "scale"),
		copyNumbers(matrix[:], n.Matrix, "matrix"),
		checkRotation(pose.Rotation),
	)
	if err != nil {
		return space.Identity, err
	}
	// The matrix is stored column by column.
	var t space.Transform
	for row := range t {
		t[row] = [4]float64{matrix[row], matrix[4+row], matrix[8+row], matrix[12+row]}
	}
	const slack = 1e-5
	switch {
	case math.Abs(matrix[3])+math.Abs(matrix[7])+math.Abs(matrix[11])+math.Abs(matrix[15]-1) > slack:
		return t, errors.New("the last row of its matrix is not 0, 0, 0, 1, as if it were written row by row")
	case t == space.Identity:
		return pose.Transform(), nil
	case pose != space.Rest:
		return t, errors.New("it has both a matrix and a translation, rotation or scale")
	}
	return t, nil
}

func copyNumbers(to []float64, from []*float64, name string) error {
	if from == nil {
		return nil
	}
	if len(from) != len(to) || slices.Contains(from, nil) {
		return fmt.Errorf("its %s is not %d numbers", name, len(to))
	}
	for i, number := range from {
		to[i] = *number
	}
	return nil
}

func checkRotation(q [4]float64) error {
	// Wide enough for a quaternion that is stored in bytes.
	const slack = 0.05
	length := math.Hypot(math.Hypot(q[0], q[1]), math.Hypot(q[2], q[3]))
	if math.Abs(length-1) <= slack {
		return nil
	}
	return fmt.Errorf("its rotation %.4g has length %.3g, not 1", q, length)
}
