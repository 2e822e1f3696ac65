import java.io.File
import java.lang.foreign.Arena
import java.lang.foreign.FunctionDescriptor
import java.lang.foreign.Linker
import java.lang.foreign.MemoryLayout
import java.lang.foreign.MemorySegment
import java.lang.foreign.SymbolLookup
import java.lang.foreign.ValueLayout.ADDRESS
import java.lang.foreign.ValueLayout.JAVA_INT
import java.lang.invoke.MethodHandle

/** A model file as a function, by LiteRT's C library, where a phone has its Kotlin one. */
fun desktopModel(path: String): (Map<String, FloatArray>) -> Map<String, FloatArray> {
    val session = call("open", ADDRESS, text(path))
    val outputs = List(call("output_count", JAVA_INT, session) as Int) { index ->
        val name = call("output_name", ADDRESS, session, index) as MemorySegment
        val size = call("output_size", JAVA_INT, session, index) as Int
        Triple(index, name.reinterpret(Long.MAX_VALUE).getString(0), size)
    }
    return { inputs ->
        for ((name, values) in inputs) {
            call("write", null, session, text(name), MemorySegment.ofArray(values), values.size)
        }
        call("run", null, session)
        outputs.associate { (index, name, size) ->
            val values = FloatArray(size)
            call("read", null, session, index, MemorySegment.ofArray(values))
            name to values
        }
    }
}

private val library = SymbolLookup.libraryLookup(File("liblitert.so").absolutePath, Arena.global())
private val functions = mutableMapOf<String, MethodHandle>()

private fun text(name: String) = MemorySegment.ofArray("$name\u0000".encodeToByteArray())

private fun call(name: String, result: MemoryLayout?, vararg arguments: Any?): Any? =
    functions.getOrPut(name) {
        val layouts = arguments.map { if (it is Int) JAVA_INT else ADDRESS }.toTypedArray()
        val signature = result?.let { FunctionDescriptor.of(it, *layouts) }
            ?: FunctionDescriptor.ofVoid(*layouts)
        val inPlace = Linker.Option.critical(true) // so that it may be given arrays
        Linker.nativeLinker().downcallHandle(library.find("litert_$name").get(), signature, inPlace)
    }.invokeWithArguments(*arguments)
