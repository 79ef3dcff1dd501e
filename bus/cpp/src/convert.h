#pragma once

#include <array>

#include "coppice/actor.h"

// Takes the client's own types between the game's space and Coppice's, and into messages.
namespace coppice::detail {

/// The conversions of Space that shapes need, whose numbers are all doubles.
std::array<double, 4> RotationToCoppice(const Space& space, const std::array<double, 4>& rotation);
std::array<double, 3> ExtentToCoppice(const Space& space, const std::array<double, 3>& extent);

Instance ToCoppice(const Space& space, Instance instance);
Instance FromCoppice(const Space& space, Instance instance);
InstanceChange ToCoppice(const Space& space, InstanceChange change);
Actor ToCoppice(const Space& space, Actor actor);
Actor FromCoppice(const Space& space, Actor actor);
ActorChange ToCoppice(const Space& space, ActorChange change);

events::Instance MessageOf(const Instance& instance);

/// Sets and deletes named values as a change does.
void Merge(Values& values, const Values& change);

}  // namespace coppice::detail
