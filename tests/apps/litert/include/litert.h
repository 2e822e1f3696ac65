// One model on LiteRT's CPU, for the Kotlin and Swift tests. Any error ends the process.

typedef struct Session Session;

Session *litert_open(const char *path);
// Without a name, it writes the first input.
void litert_write(Session *session, const char *name, const float *input, int count);
void litert_run(Session *session);
int litert_output_count(Session *session);
const char *litert_output_name(Session *session, int index);
int litert_output_size(Session *session, int index);
void litert_read(Session *session, int index, float *output);
