/* Turns a stretch of bundles into micro-operations, as if every latency were 1. */
#pragma once

#include "sim/program/program.h"
#include "sim/run/micro.h"

typedef struct Decoder Decoder;

Decoder *decoder_new(Arena *arena, const Program *program);

/* The words that the code works on, scratch first. Decoding may move them. */
uint32_t *decoder_words(const Decoder *decoder);

/* Where the code leaves the value that its jump read. */
uint32_t decoder_condition_word(const Decoder *decoder);

/* Whether micro-operations can express the bundle. */
bool decodable(const Program *program, uint32_t bundle);

/* Bundles first to end - 1, which are decodable. Only the last may jump. */
MicroCode decode(Decoder *decoder, uint32_t first, uint32_t end);
