using System.Collections.Generic;
using System.Linq;
using Coppice.Events;

namespace Coppice
{
    /// <summary>
    /// Builds a level's design from an engine's own lists. It takes copies of what it is given, which is in the
    /// engine's space, and converts them as <c>coppice design push</c> would.
    /// </summary>
    public sealed class DesignBuilder
    {
        private readonly EngineSpace _space;
        private readonly Dictionary<string, Actor> _actors = new();
        private Design _design = new();

        public DesignBuilder(EngineSpace space)
        {
            _space = space;
        }

        /// <summary>Adds a placed actor, with any components that it holds.</summary>
        public DesignBuilder AddActor(Actor actor)
        {
            Actor copy = Message.Parse(new Actor(), actor.ToByteArray());
            Convert(_space, copy);
            if (!_actors.TryAdd(copy.Name, copy))
            {
                throw new CoppiceException(
                    ErrorCode.Invalid,
                    $"the design has an actor {copy.Name} already; add each once, before its components");
            }
            _design.Actors.Add(copy);
            return this;
        }

        /// <summary>Adds an instanced mesh to an actor, and that actor if the design lacks it.</summary>
        /// <remarks>
        /// Instances in one place are told apart by their order, so keep that the same in every build.
        /// </remarks>
        public DesignBuilder AddComponent(
            string actor, string name, string mesh, IEnumerable<Instance> instances,
            ComponentKind kind = ComponentKind.Unspecified)
        {
            if (!_actors.ContainsKey(actor))
            {
                AddActor(new Actor { Name = actor });
            }
            var component = new Component { Name = name, Mesh = mesh, Kind = kind };
            component.Instances.AddRange(instances.Select(instance => _space.ToCoppice(instance.Copy())));
            _actors[actor].Components.Add(component);
            return this;
        }

        public DesignBuilder AddArea(Area area)
        {
            Area copy = Message.Parse(new Area(), area.ToByteArray());
            copy.Shapes.ForEach(Convert);
            _design.Areas.Add(copy);
            return this;
        }

        public DesignBuilder AddTrigger(Trigger trigger)
        {
            Trigger copy = Message.Parse(new Trigger(), trigger.ToByteArray());
            copy.Radius = copy.Radius is { } radius ? _space.ToCoppice(radius) : null;
            copy.Shapes.ForEach(Convert);
            _design.Triggers.Add(copy);
            return this;
        }

        /// <summary>Says which ground a cell covers, by its least and its greatest corner.</summary>
        public DesignBuilder SetBounds(Vec3 min, Vec3 max)
        {
            // No space turns an axis round, so the least corner stays the least.
            _design.Bounds = new Bounds { Min = _space.ToCoppice(min), Max = _space.ToCoppice(max) };
            return this;
        }

        /// <summary>Returns the design, in Coppice's space, and leaves the builder empty.</summary>
        public Design Build()
        {
            Design built = _design;
            _design = new Design();
            _actors.Clear();
            return built;
        }

        internal static void Convert(EngineSpace space, Actor actor)
        {
            actor.At = space.ToCoppice(actor.At);
            actor.Rotation = space.ToCoppice(actor.Rotation);
            actor.Scale = space.ToCoppice(actor.Scale);
            foreach (List<Instance> instances in actor.Components.Select(component => component.Instances))
            {
                for (int i = 0; i < instances.Count; i++)
                {
                    instances[i] = space.ToCoppice(instances[i]);
                }
            }
        }

        private void Convert(Shape shape)
        {
            if (shape.Sphere is { } sphere)
            {
                sphere.Center = _space.ToCoppice(sphere.Center);
                sphere.Radius = _space.ToCoppice(sphere.Radius);
            }
            if ((shape.Box ?? shape.Other) is { } box)
            {
                box.Center = _space.ToCoppice(box.Center);
                box.Extent = _space.ToCoppice(box.Extent);
                box.Rotation = _space.ShapeRotationToCoppice(box.Rotation);
            }
            if (shape.Capsule is { } capsule)
            {
                capsule.Center = _space.ToCoppice(capsule.Center);
                capsule.Radius = _space.ToCoppice(capsule.Radius);
                capsule.HalfHeight = _space.ToCoppice(capsule.HalfHeight);
                capsule.Rotation = _space.ShapeRotationToCoppice(capsule.Rotation);
            }
            if (shape.Hull is { Points: var points })
            {
                for (int i = 0; i + 3 <= points.Length; i += 3)
                {
                    Vec3 point = _space.ToCoppice(new Vec3(points[i], points[i + 1], points[i + 2]));
                    points[i] = point.X;
                    points[i + 1] = point.Y;
                    points[i + 2] = point.Z;
                }
            }
        }
    }
}
