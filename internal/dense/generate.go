//go:build ignore

// Generate writes the assembly implementations of the kernels.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// maskTable holds four lanes of ones and then four of zeros.
var maskTable Mem

func main() {
	maskTable = GLOBL("maskTable", RODATA|NOPTR)
	for lane := range 8 {
		DATA(8*lane, I64(int64(lane/4-1)))
	}
	generateProduct("addProductAVX2", 4, []int{4, 2, 1})
	generateProduct("addProductAVX512", 8, []int{8, 4, 2, 1})
	generateDot()
	generateDivide()
	Generate()
}

// emitLoop emits: for ; counter ≥ minimum; counter −= step { body }.
func emitLoop(name string, counter reg.Register, minimum, step int, body func()) {
	CMPQ(counter, Imm(uint64(minimum)))
	JL(LabelRef(name + "_end"))
	Label(name)
	body()
	SUBQ(Imm(uint64(step)), counter)
	CMPQ(counter, Imm(uint64(minimum)))
	JGE(LabelRef(name))
	Label(name + "_end")
}

// emitMask returns a mask of the first min(count, lanes) lanes.
func emitMask(count reg.Register, lanes int) reg.Register {
	active := GP64()
	MOVQ(U32(lanes), active)
	CMPQ(count, active)
	CMOVQLT(count, active)
	if lanes == 8 {
		bits, mask := GP32(), K()
		MOVL(U32(0xff), bits)
		BZHIL(active.As32(), bits, bits)
		KMOVB(bits, mask)
		return mask
	}
	table, mask := GP64(), YMM()
	LEAQ(maskTable, table)
	NEGQ(active)
	VMOVUPD(Mem{Base: table, Index: active, Scale: 8, Disp: 32}, mask)
	return mask
}

// emitMove emits a load or a store of the lanes in mask, or of all lanes if mask is nil. A load zeroes the other lanes.
func emitMove(from, to Op, mask reg.Register) {
	switch {
	case mask == nil:
		VMOVUPD(from, to)
	case !IsK(mask):
		VMASKMOVPD(from, mask, to)
	case IsMem(from):
		VMOVUPD_Z(from, mask, to)
	default:
		VMOVUPD(from, mask, to)
	}
}

// generateProduct covers C with tiles of the given heights that are two vectors wide, or one masked vector at the end of a row.
func generateProduct(name string, lanes int, heights []int) {
	TEXT(name, NOSPLIT, "func(m, n, k int, a *float64, aStride int, b *float64, bStride int, c *float64, cStride int)")
	Pragma("noescape")
	load := func(name string) reg.Register { return Load(Param(name), GP64()) }
	newVector := map[int]func() reg.VecVirtual{4: YMM, 8: ZMM}[lanes]
	rowsLeft, a, c := load("m"), load("a"), load("c")
	aStride, bStride, cStride := load("aStride"), load("bStride"), load("cStride")
	for _, stride := range []reg.Register{aStride, bStride, cStride} {
		SHLQ(Imm(3), stride)
	}
	emitTile := func(label string, height, width int, offset, mask reg.Register) {
		sums := make([]reg.VecVirtual, height*width)
		visitTile := func(visit func(Mem, int)) {
			row := GP64()
			LEAQ(Mem{Base: c, Index: offset, Scale: 1}, row)
			for i := range sums {
				if i > 0 && i%width == 0 {
					ADDQ(cStride, row)
				}
				visit(Mem{Base: row, Disp: i % width * lanes * 8}, i)
			}
		}
		visitTile(func(address Mem, i int) {
			sums[i] = newVector()
			emitMove(address, sums[i], mask)
		})
		aRow, bRow, termsLeft := GP64(), load("b"), load("k")
		MOVQ(a, aRow)
		ADDQ(offset, bRow)
		Label(label)
		entries := make([]reg.VecVirtual, width)
		for j := range entries {
			entries[j] = newVector()
			emitMove(Mem{Base: bRow, Disp: j * lanes * 8}, entries[j], mask)
		}
		for i := range height {
			scale := newVector()
			VBROADCASTSD(Mem{Base: aRow, Disp: 8 * i}, scale)
			for j := range entries {
				VFMADD231PD(entries[j], scale, sums[i*width+j])
			}
		}
		ADDQ(aStride, aRow)
		ADDQ(bStride, bRow)
		DECQ(termsLeft)
		JNZ(LabelRef(label))
		visitTile(func(address Mem, i int) { emitMove(sums[i], address, mask) })
		ADDQ(U32(width*lanes*8), offset)
	}
	for _, height := range heights {
		label := fmt.Sprint("rows", height)
		emitLoop(label, rowsLeft, height, height, func() {
			columnsLeft, offset := load("n"), GP64()
			XORQ(offset, offset)
			emitLoop(label+"_full", columnsLeft, 2*lanes, 2*lanes, func() { emitTile(label+"_full_term", height, 2, offset, nil) })
			emitLoop(label+"_tail", columnsLeft, 1, lanes, func() {
				emitTile(label+"_tail_term", height, 1, offset, emitMask(columnsLeft, lanes))
			})
			ADDQ(Imm(uint64(8*height)), a)
			LEAQ(Mem{Base: c, Index: cStride, Scale: uint8(height)}, c)
		})
	}
	VZEROUPPER()
	RET()
}

func generateDot() {
	TEXT("dotAVX2", NOSPLIT, "func(x, y []float64) float64")
	Pragma("noescape")
	x, y, left := Load(Param("x").Base(), GP64()), Load(Param("y").Base(), GP64()), Load(Param("x").Len(), GP64())
	low, high := YMM(), YMM()
	VXORPD(low, low, low)
	VXORPD(high, high, high)
	emitTerm := func(sum, mask reg.Register) {
		u, v := YMM(), YMM()
		emitMove(Mem{Base: x}, u, mask)
		emitMove(Mem{Base: y}, v, mask)
		VFMADD231PD(u, v, sum)
		ADDQ(Imm(32), x)
		ADDQ(Imm(32), y)
	}
	emitLoop("full", left, 8, 8, func() {
		emitTerm(low, nil)
		emitTerm(high, nil)
	})
	for _, sum := range []reg.Register{low, high} {
		CMPQ(left, Imm(0))
		JLE(LabelRef("reduce"))
		emitTerm(sum, emitMask(left, 4))
		SUBQ(Imm(4), left)
	}
	Label("reduce")
	half := XMM()
	VADDPD(high, low, low)
	VEXTRACTF128(Imm(1), low, half)
	VADDPD(half, low.AsX(), half)
	VHADDPD(half, half, half)
	VZEROUPPER()
	Store(half, ReturnIndex(0))
	RET()
}

func generateDivide() {
	TEXT("divideAVX2", NOSPLIT, "func(x []float64, divisor, threshold float64)")
	Pragma("noescape")
	x, left := Load(Param("x").Base(), GP64()), Load(Param("x").Len(), GP64())
	divisor, threshold, magnitudeBits := YMM(), YMM(), YMM()
	VBROADCASTSD(Load(Param("divisor"), XMM()), divisor)
	VBROADCASTSD(Load(Param("threshold"), XMM()), threshold)
	VPCMPEQQ(divisor, divisor, magnitudeBits)
	VPSRLQ(Imm(1), magnitudeBits, magnitudeBits)
	emitQuotient := func(mask reg.Register) {
		const lessThan = 1
		quotient, isTiny := YMM(), YMM()
		emitMove(Mem{Base: x}, quotient, mask)
		VDIVPD(divisor, quotient, quotient)
		VANDPD(magnitudeBits, quotient, isTiny)
		VCMPPD(Imm(lessThan), threshold, isTiny, isTiny)
		VANDNPD(quotient, isTiny, quotient)
		emitMove(quotient, Mem{Base: x}, mask)
		ADDQ(Imm(32), x)
	}
	emitLoop("full", left, 4, 4, func() { emitQuotient(nil) })
	emitLoop("tail", left, 1, 4, func() { emitQuotient(emitMask(left, 4)) })
	VZEROUPPER()
	RET()
}
