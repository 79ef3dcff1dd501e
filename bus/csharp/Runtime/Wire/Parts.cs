namespace Coppice.Events
{
    // Shallow copies, which keep any field that the schema gains. They share the lists that they don't drop.

    public sealed partial class Receipt
    {
        internal Receipt WithoutLists()
        {
            var copy = (Receipt)MemberwiseClone();
            copy._issues = null;
            copy._triggers = null;
            return copy;
        }
    }

    public sealed partial class Design
    {
        internal Design WithoutLists()
        {
            var copy = (Design)MemberwiseClone();
            copy._actors = null;
            copy._areas = null;
            copy._triggers = null;
            copy._collections = null;
            return copy;
        }
    }

    public sealed partial class Actor
    {
        internal Actor WithoutComponents()
        {
            var copy = (Actor)MemberwiseClone();
            copy._components = null;
            return copy;
        }
    }

    public sealed partial class Component
    {
        internal Component WithoutInstances()
        {
            var copy = (Component)MemberwiseClone();
            copy._instances = null;
            return copy;
        }
    }

    public sealed partial class ActorState
    {
        internal bool HasEngineState => Engine != null || _gameRecords is { Count: > 0 };

        /// <summary>The copy has values of its own.</summary>
        internal ActorState WithoutEngineState()
        {
            var copy = (ActorState)MemberwiseClone();
            copy.Engine = null;
            copy._gameRecords = null;
            copy._values = _values == null ? null : new(_values);
            return copy;
        }
    }
}
