//! Compiles the few librdkafka files that touch every message once more, as one unit.
//!
//! librdkafka's own build makes position-independent objects, one a file, so that nothing is
//! inlined on the way of a message. These are its own sources, in its own configuration, behind a
//! few macros that make them faster. The unit defines every symbol of the objects that it replaces,
//! so the linker leaves those out.

use std::path::{Path, PathBuf};
use std::{env, fs};

const UNIT: &str = r#"
/* zlib-rs has zlib's interface, and is faster. */
#define deflateInit2_ LIBZ_RS_SYS_v0_6_x_deflateInit2_
#define deflateBound LIBZ_RS_SYS_v0_6_x_deflateBound
#define deflate LIBZ_RS_SYS_v0_6_x_deflate
#define deflateEnd LIBZ_RS_SYS_v0_6_x_deflateEnd

#include "rd.h"
#include "rdbuf.h"

#define INLINED static inline __attribute__((always_inline))
/* A record is nine short writes, and nearly all of them fit the segment in hand.
 * After an erasure that segment can have more room than the buffer counts, so both must agree. */
INLINED size_t write_short(rd_buf_t *buffer, const void *bytes, size_t size) {
    rd_segment_t *last = buffer->rbuf_wpos;
    if (!bytes || !last || !last->seg_of || last->seg_flags & RD_SEGMENT_F_RDONLY ||
        last->seg_size - last->seg_of < size || rd_buf_write_remains(buffer) < size)
        return rd_buf_write(buffer, bytes, size);
    char *end = last->seg_p + last->seg_of;
    size_t start = buffer->rbuf_len;
    last->seg_of += size;
    buffer->rbuf_len += size;
    size == 1 ? memcpy(end, bytes, 1) : size == 2 ? memcpy(end, bytes, 2) : memcpy(end, bytes, size);
    return start;
}
#define rd_buf_write write_short
#include "rdkafka_int.h"
#undef rd_buf_write
INLINED size_t rd_kafka_buf_write(rd_kafka_buf_t *, const void *, size_t);
#include "rdrand.h"

/* It takes a lock for each message only to find that statistics are off, which never changes. */
#define rd_avg_add(average, value) ((average)->ra_enabled ? rd_avg_add(average, value) : (void)0)
/* Queued messages mostly lie evenly spaced, and in another core's cache. */
static inline void *fetch_ahead(const void *item, void *next, int lines) {
    uintptr_t later = (uintptr_t)next + 12 * ((uintptr_t)next - (uintptr_t)item);
    for (int line = 0; line < lines; line++)
        __builtin_prefetch((const void *)(later + 64 * line), 1);
    return next;
}
#define rd_kafka_msgq_deq(queue, message, counts) \
    (fetch_ahead(message, (message)->rkm_link.tqe_next, 6), rd_kafka_msgq_deq(queue, message, counts))
#undef TAILQ_FOREACH
#define TAILQ_FOREACH(item, list, link) \
    for ((item) = (list)->tqh_first; (item); (item) = fetch_ahead(item, (item)->link.tqe_next, 4))
/* Seeds then come from the kernel, and a plain connection never has to start OpenSSL. */
#if HAVE_GETENTROPY
#undef HAVE_OSSL_SECURE_RAND_BYTES
#endif

#include "rdbuf.c"
#include "rdkafka_header.c"
/* It walks each answered batch, even with nothing to do. */
#define rd_kafka_interceptors_on_acknowledgement_queue intercept_each
#include "rdkafka_interceptor.c"
#undef rd_kafka_interceptors_on_acknowledgement_queue
void rd_kafka_interceptors_on_acknowledgement_queue(rd_kafka_t *client, rd_kafka_msgq_t *queue,
                                                    rd_kafka_resp_err_t error) {
    if (error || rd_list_cnt(&client->rk_conf.interceptors.on_acknowledgement))
        intercept_each(client, queue, error);
}
/* Messages are made and freed in the same even steps. */
static __thread void *last_made, *last_freed;
#define rd_malloc(size) (last_made = fetch_ahead(last_made, rd_malloc(size), 5))
#define rd_free(item) rd_free(last_freed = fetch_ahead(last_freed, item, 3))
#include "rdkafka_msg.c"
#undef rd_malloc
#undef rd_free
#include "rdkafka_msgset_writer.c"
#include "rdrand.c"
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo:rerun-if-changed=src/build.rs");
    let root = PathBuf::from(env::var_os("DEP_RDKAFKA_ROOT").unwrap_or_default());
    // A system library, or one that CMake has built, is used as it is.
    let Ok(configuration) = fs::read_to_string(root.join("Makefile.config")) else {
        return Ok(());
    };
    if env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(());
    }
    let unit = Path::new(&env::var("OUT_DIR")?).join("per_message.c");
    fs::write(&unit, UNIT)?;

    let mut build = cc::Build::new();
    let flags = configuration
        .lines()
        .filter_map(|line| line.strip_prefix("CFLAGS+="));
    for flag in flags.flat_map(str::split_whitespace) {
        build.flag(flag);
    }
    let built = build
        .file(unit)
        .include(root.join("src"))
        // In a debug build too, so that the tests run what users get.
        .opt_level(3)
        .warnings(false)
        .flag_if_supported("-fno-semantic-interposition")
        .flag_if_supported("-fno-plt")
        // Otherwise a line is fetched to be read, and once more to be written.
        .flag_if_supported("-mprfchw")
        .flag_if_supported("--param=max-inline-insns-auto=200")
        .try_compile("rdkafka_per_message");
    // It only adds speed, so another compiler or another librdkafka must not fail the build.
    if built.is_err() {
        println!("cargo:warning=librdkafka is used as it was built, which is a little slower");
    }
    Ok(())
}
