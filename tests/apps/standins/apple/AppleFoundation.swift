// What Apple's Foundation and Core Foundation have, and Linux's Foundation lacks.
// Signatures: developer.apple.com/documentation/foundation and /corefoundation.

@_exported import Foundation

// As on Apple's systems, Swift's own types become these only through `as`.
public typealias CFData = NSData
public typealias CFDictionary = NSDictionary
public typealias CFString = NSString
public typealias CFTypeRef = AnyObject
public typealias OSType = UInt32

public final class CFAllocator {}

extension URL {
  public static var cachesDirectory: URL { URL(fileURLWithPath: "caches", isDirectory: true) }
}
