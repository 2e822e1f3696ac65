import Foundation

/// What an actor and a camera's queue take turns with.
final class Shared<Value>: @unchecked Sendable {
  private let value: Value
  private let lock = NSLock()

  init(_ value: Value) { self.value = value }

  func use<Answer>(_ work: (Value) throws -> Answer) rethrows -> Answer {
    try lock.withLock { try work(value) }
  }
}
