using System.Collections.Generic;
using System.Linq;

namespace Coppice
{
    /// <summary>What instances and actors alike do with their named values. A null set is an empty one.</summary>
    internal static class NamedValues
    {
        public static Dictionary<string, Value>? OrNull(this Dictionary<string, Value> values) =>
            values.Count == 0 ? null : values;

        /// <summary>Copies entries as they are, null ones too.</summary>
        public static void CopyFrom(this Dictionary<string, Value> values, IReadOnlyDictionary<string, Value> source)
        {
            foreach (var (name, value) in source)
            {
                values[name] = value;
            }
        }

        /// <summary>Sets what a change gives, and deletes what it gives as null.</summary>
        public static void Change(this Dictionary<string, Value> values, IReadOnlyDictionary<string, Value> change)
        {
            foreach (var (name, value) in change)
            {
                if (value.IsNull)
                {
                    values.Remove(name);
                }
                else
                {
                    values[name] = value;
                }
            }
        }

        public static bool Same(IReadOnlyDictionary<string, Value>? left, IReadOnlyDictionary<string, Value>? right)
        {
            if (left == null || right == null)
            {
                return (left?.Count ?? 0) == (right?.Count ?? 0);
            }
            return left.Count == right.Count && !left.Except(right).Any();
        }
    }
}
