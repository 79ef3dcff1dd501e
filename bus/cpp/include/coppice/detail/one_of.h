#pragma once

#include <cstdint>
#include <memory>
#include <utility>

namespace coppice::detail {

class Writer;

/// Holds the message of a oneof. Its field's number says which type that has, so no RTTI is needed.
class OneOf {
 public:
  struct Held {
    virtual ~Held() = default;
    virtual std::unique_ptr<Held> Clone() const = 0;
    virtual void WriteTo(Writer& out) const = 0;
  };

  OneOf() = default;
  OneOf(const OneOf& other) : number_(other.number_), held_(other.held_ ? other.held_->Clone() : nullptr) {}
  OneOf(OneOf&&) noexcept = default;
  OneOf& operator=(OneOf other) noexcept {
    number_ = other.number_;
    held_.swap(other.held_);
    return *this;
  }
  ~OneOf() = default;

  std::uint32_t Number() const { return held_ ? number_ : 0; }
  const Held* Content() const { return held_.get(); }

  template <class T>
  const T* Get(std::uint32_t number) const {
    return Number() == number ? &static_cast<const Holder<T>&>(*held_).message : nullptr;
  }

  template <class T>
  T& Mutable(std::uint32_t number) {
    if (Number() != number) {
      held_.reset(new Holder<T>());  // NOLINT(modernize-make-unique): a unique_ptr for each T is slow to compile.
      number_ = number;
    }
    return static_cast<Holder<T>&>(*held_).message;
  }

 private:
  template <class T>
  struct Holder final : Held {
    std::unique_ptr<Held> Clone() const override { return std::unique_ptr<Held>(new Holder(*this)); }
    void WriteTo(Writer& out) const override { message.WriteTo(out); }
    T message;
  };

  std::uint32_t number_ = 0;
  std::unique_ptr<Held> held_;
};

}  // namespace coppice::detail
