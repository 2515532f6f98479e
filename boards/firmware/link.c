#include "link.h"

#include "board.h"
#include "probe.h"

/* A build that measures the probe puts its figures after each response. */
#ifndef LINK_TRAILER
#define LINK_TRAILER_BYTES 0
#define LINK_TRAILER(to)
#endif

#define VERSION 1

#define FLAG 0x7E
#define ESCAPE 0x7D
#define ESCAPED_BIT 0x20

#define CRC_START 0xFFFFFFFFUL
#define CRC_POLYNOMIAL 0xEDB88320UL
#define CRC_RESIDUE 0xDEBB20E3UL /* what any bytes followed by their own CRC-32 leave */

#define HEADER_BYTES 4 /* the kind, and a tag of three bytes */
#define CRC_BYTES 4
#define FRAME_BYTES (HEADER_BYTES + PROBE_REQUEST_BYTES + CRC_BYTES)
#define WORDS(bytes) (((bytes) + 3) / 4)

enum { HELLO = 'H', CALL = 'C', POLL = 'P' };
enum { STARTED = 's', ANSWER = 'a', MISSED = 'm', TOO_LONG = 'l' };

/* Buffers are words because the probe needs them aligned. */
static struct {
    uint32_t words[WORDS(FRAME_BYTES)];
    uint32_t crc;
    size_t length; /* stops one past FRAME_BYTES */
    uint8_t escaped;
} frame;

static struct {
    uint32_t words[WORDS(PROBE_RESPONSE_BYTES + LINK_TRAILER_BYTES)];
    uint32_t tag;
    size_t length;
    uint8_t greeted;
} answer;

static uint32_t crc_add(uint32_t crc, uint8_t byte) {
    crc ^= byte;
    for (uint8_t bit = 0; bit < 8; bit++)
        crc = (crc & 1) ? (crc >> 1) ^ CRC_POLYNOMIAL : crc >> 1;
    return crc;
}

static uint32_t send_byte(uint32_t crc, uint8_t byte) {
    crc = crc_add(crc, byte);
    if (byte == FLAG || byte == ESCAPE) {
        uart_send(ESCAPE);
        byte ^= ESCAPED_BIT;
    }
    uart_send(byte);
    return crc;
}

static uint32_t send_word(uint32_t crc, uint32_t word) {
    for (uint8_t i = 0; i < 4; i++, word >>= 8)
        crc = send_byte(crc, (uint8_t)word);
    return crc;
}

static void reply(uint8_t kind, uint32_t tag) {
    uart_send(FLAG);
    uint32_t crc = send_word(CRC_START, tag << 8 | kind);
    for (size_t i = 0; kind == ANSWER && i < answer.length; i++)
        crc = send_byte(crc, ((const uint8_t *)answer.words)[i]);
    send_word(crc, ~crc);
    uart_send(FLAG);
}

/* Acts on a sound frame, and returns the kind of its reply. */
static uint8_t serve(uint8_t kind, uint32_t tag) {
    const uint8_t *request = (const uint8_t *)frame.words + HEADER_BYTES;
    uint8_t *response = (uint8_t *)answer.words;

    if (kind == HELLO) {
        answer.greeted = 1;
        answer.length = 1;
        response[0] = VERSION;
    } else if (!answer.greeted) {
        return STARTED;
    } else if (tag != answer.tag) {
        if (kind == POLL)
            return MISSED;
        if (frame.length > FRAME_BYTES)
            return TOO_LONG;
        answer.length = probe_call(request, frame.length - HEADER_BYTES - CRC_BYTES, response);
        LINK_TRAILER(response + answer.length);
        answer.length += LINK_TRAILER_BYTES;
    }
    answer.tag = tag;
    return ANSWER;
}

static void end_frame(void) {
    const uint8_t *header = (const uint8_t *)frame.words;
    const uint8_t kind = header[0];
    const int sound = frame.length >= HEADER_BYTES + CRC_BYTES && frame.crc == CRC_RESIDUE && !frame.escaped;

    if (sound && (kind == HELLO || kind == CALL || kind == POLL)) {
        const uint32_t tag = header[1] | (uint32_t)header[2] << 8 | (uint32_t)header[3] << 16;
        reply(serve(kind, tag), tag);
    }
    frame.length = 0;
    frame.escaped = 0;
}

void link_start(void) {
    reply(STARTED, 0);
}

void link_receive(uint8_t byte) {
    if (byte == FLAG) {
        end_frame();
    } else if (byte == ESCAPE && !frame.escaped) {
        frame.escaped = ESCAPED_BIT;
    } else {
        byte ^= frame.escaped;
        frame.escaped = 0;
        frame.crc = crc_add(frame.length ? frame.crc : CRC_START, byte);
        if (frame.length < FRAME_BYTES)
            ((uint8_t *)frame.words)[frame.length] = byte;
        if (frame.length <= FRAME_BYTES)
            frame.length++;
    }
}
