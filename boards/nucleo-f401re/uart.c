/* The STM32F401's USART2 on PA2 and PA3, which the Nucleo wires to the ST-LINK's virtual serial port. */
#include "board.h"

#define APB1_HERTZ                                                                                           \
    16000000UL /* the factory-trimmed internal oscillator, undivided: the clock after reset                  \
                */

#define TX_PIN 2
#define RX_PIN 3

#define RCC_AHB1ENR REGISTER(0x40023830)
#define RCC_APB1ENR REGISTER(0x40023840)
#define GPIOAEN BIT(0)
#define USART2EN BIT(17)

#define GPIOA_MODER REGISTER(0x40020000)
#define GPIOA_PUPDR REGISTER(0x4002000C)
#define GPIOA_AFRL REGISTER(0x40020020)
#define MODE_ALTERNATE 2UL
#define PULL_UP 1UL
#define AF_USART2 7UL

#define USART_SR REGISTER(0x40004400)
#define USART_DR REGISTER(0x40004404)
#define USART_BRR REGISTER(0x40004408)
#define USART_CR1 REGISTER(0x4000440C)
#define SR_RXNE BIT(5)
#define SR_TXE BIT(7)
#define CR1_RE BIT(2)
#define CR1_TE BIT(3)
#define CR1_UE BIT(13)

void uart_open(void) {
    RCC_AHB1ENR |= GPIOAEN;
    RCC_APB1ENR |= USART2EN;
    (void)RCC_APB1ENR; /* a peripheral ignores writes for two cycles after its clock starts */

    /* These fields are zero after reset. Those of PA13 and PA14 are not: they hold the debug port. */
    GPIOA_AFRL |= AF_USART2 << 4 * TX_PIN | AF_USART2 << 4 * RX_PIN;
    GPIOA_PUPDR |= PULL_UP << 2 * RX_PIN;
    GPIOA_MODER |= MODE_ALTERNATE << 2 * TX_PIN | MODE_ALTERNATE << 2 * RX_PIN;

    USART_BRR = BAUD_DIVISOR(APB1_HERTZ);
    USART_CR1 = CR1_UE | CR1_TE | CR1_RE;
}

/* Reading SR and then DR also clears an overrun. */
uint8_t uart_receive(void) {
    while (!(USART_SR & SR_RXNE)) {
    }
    return (uint8_t)USART_DR;
}

void uart_send(uint8_t byte) {
    while (!(USART_SR & SR_TXE)) {
    }
    USART_DR = byte;
}
